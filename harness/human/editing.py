"""Taking ratings out, and bringing earlier ones back."""

from collections.abc import Sequence
from dataclasses import replace

from harness.errors import HarnessError, unknown_name
from harness.store.criteria import name_key
from harness.store.judgements import JudgementChange, Judgements, JudgementStore
from harness.store.run import Run


def restore(run: Run, number: int | None, *, dry_run: bool) -> JudgementChange:
    """Put back what one revision changed, by default the last. What later revisions gave stays."""
    store = JudgementStore(run)
    number = store.latest if number is None else number
    if not 1 <= number <= store.latest:
        known = f"choose from 1 to {store.latest}" if store.latest else "import some ratings first"
        raise HarnessError(f"{run.paths.folder} has no such revision of its judgements; {known}")
    earlier, revision = store.read(number - 1), store.revision(number)

    def edit(current: Judgements) -> Judgements:
        touched = dict.fromkeys(key for key, one in revision.given.items() if current.ratings.get(key) == one)
        touched |= dict.fromkeys(key for key in revision.removed if key not in current.ratings)
        kept = {key: rating for key, rating in current.ratings.items() if key not in touched}
        back = {key: earlier.ratings[key] for key in touched if key in earlier.ratings}
        criteria = {
            name: criterion
            for name, criterion in earlier.study.criteria.items()
            if criterion != revision.study.criteria.get(name) or any(key.criterion == name for key in back)
        }
        restored = Judgements(current.study, kept).joined(
            Judgements(replace(earlier.study, criteria=criteria), back)
        )
        declared = revision.study.whole_test_set != earlier.study.whole_test_set
        whole = (earlier if declared else current).study.whole_test_set
        added = set(revision.study.files) - set(earlier.study.files)
        dropped = set(earlier.study.files) - set(revision.study.files)
        files = tuple(
            file for file in restored.study.files if file in {*current.study.files, *dropped} - added
        )
        return replace(restored, study=replace(restored.study, whole_test_set=whole, files=files))

    return store.change(f"restore what revision {number} changed", edit, dry_run=dry_run)


def remove(run: Run, judges: Sequence[str], criteria: Sequence[str], *, dry_run: bool) -> JudgementChange:
    """Take out the ratings by these judges, of these criteria, or both if both are named."""
    if not judges and not criteria:
        raise HarnessError("say whose ratings to remove with --judge NAME, or which with --criterion NAME")

    def edit(current: Judgements) -> Judgements:
        unwanted_judges = _known("judge", judges, list(current.judges.values()))
        unwanted_criteria = _known("criterion", criteria, list(current.study.criteria))
        kept = {
            key: rating
            for key, rating in current.ratings.items()
            if key.judge not in unwanted_judges or key.criterion not in unwanted_criteria
        }
        return replace(current, ratings=kept)

    return JudgementStore(run).change(f"remove {', '.join([*judges, *criteria])}", edit, dry_run=dry_run)


def _known(what: str, names: Sequence[str], known: Sequence[str]) -> set[str]:
    """The names as they are stored; all of them if none is given."""
    spellings = {name_key(name): name for name in known}
    for name in names:
        if name_key(name) not in spellings:
            raise unknown_name(what, name, known)
    return {spellings[name_key(name)] for name in names or known}
