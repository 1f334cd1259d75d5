"""A corpus from the gettext catalogues of whatever software is installed."""

from dataclasses import dataclass, replace
from pathlib import Path

from harness.api import CorpusSource, HarnessError, Languages, Pair, option
from harness_corpora.localised import find_locale, translated_language
lazy from harness.api import read_pairs


class Gettext(CorpusSource):
    """Interface messages from the PO and MO files of a locale folder, split by catalogue."""

    name = "gettext"

    @dataclass(frozen=True)
    class Options:
        folder: Path = option(Path("/usr/share/locale"), help="Holds a folder for each language.")

    options: Options

    def load(self, languages: Languages) -> list[Pair]:
        language, root = translated_language(languages, self.name), self.options.folder
        names = {path.name for path in root.glob("*") if any(path.rglob("*.[mp]o"))}
        name = find_locale(language, names, root)
        if name is None:
            found = f"it has {', '.join(sorted(names))}" if names else "it has none at all"
            raise HarnessError(
                f"{root} has no folder of catalogues for '{language}' ({found}); "
                "name another with --set gettext.folder=FOLDER"
            )
        # Programs share many messages. Each pair counts once, under the first catalogue that has it.
        pairs: dict[tuple[str, str], Pair] = {}
        for pair in read_pairs(root / name, languages):
            catalogue = pair.document and Path(pair.document).stem
            pairs.setdefault((pair.source, pair.target), replace(pair, document=catalogue))
        return list(pairs.values())
