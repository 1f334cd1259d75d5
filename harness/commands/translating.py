"""`translate` and `lexicon`: one system, put to use."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import Any, overload

from harness import defaults
from harness.collector import collecting_rarely
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError, NotApplicableError
from harness.execution.corrections import Edited
from harness.languages import parse_languages
from harness.plugins.options import option, split_list
from harness.plugins.request import (
    PluginRequest,
    SpendingRequest,
    build_request,
    given_flags,
    glossary_option,
    take_request,
)
from harness.progress import NOTICE, Progress, log, no_progress
from harness.records import Corpus, Pair, Segment, Training, Translation
from harness.text import WORD, counted, nfc, pattern, shell_word, split_words
lazy from harness.corpus.resolve import resolve_corpus, resolve_training
lazy from harness.documents.filling import is_doubtful
lazy from harness.documents.job import Job, TranslatedFiles
lazy from harness.execution.session import remove_checkpoints
lazy from harness.execution.spending import Spending
lazy from harness.execution.translator import Hosting, Translator
lazy from harness.formats import UnknownFormatError, format_of
lazy from harness.formats.cleaning import refuse_long_segments
lazy from harness.formats.decoding import decode, split_lines
lazy from harness.formats.files import one_file
lazy from harness.formats.writing import writer_for
lazy from harness.plugins.setup import GLOSSARY, Setup, read_config, split_assignment, unasked_warning
lazy from harness.store.files import replacing
lazy from harness.store.models import is_model

BLOCK_BYTES = 1 << 22
LEXICON_WORDS = 200
_MODEL_HOLDS_ALL = "--model holds the system, its options, its seed and what it learnt; leave out the others"
_LEAST_FREE_SHARE = 0.1
"""A string that so seldom stands clear of an apostrophe is no word: the `l` of `l'onglet`, the `don` of `don't`."""

type Input = str | Path | Sequence[str] | BufferedReader | BytesIO
"""A file, its lines, or a stream of them in UTF-8."""


@dataclass(frozen=True)
class TranslatorRequest(SpendingRequest):
    system: str | None = option(None, help="The system to train.", metavar="NAME")
    model: Path | None = option(None, help="Use a saved system.", metavar="FILE")
    command: str | None = option(None, help="Use a program that reads and writes lines.", metavar="NAME=CMD")
    glossary: Path | None = glossary_option()
    seed: int | None = option(
        None, help=f"For all that is random. Default: {defaults.SEED}.", low=0, high=2**32 - 1, metavar="N"
    )
    timeout: float = option(
        defaults.TIMEOUT,
        help="How long the system may stay silent in training or in one batch.",
        low=0.1,
        high=1e6,
        metavar="SECONDS",
    )


@dataclass(frozen=True)
class DeliveryRequest:
    out: Path | None = option(
        None, help="Write IN with its translations here. Those that it has already are kept.", metavar="OUT"
    )
    min_confidence: float = option(
        0.0, help="Leave out translations below this.", low=0, high=1, metavar="0-1"
    )
    retranslate: bool = option(False, help="With --out, replace fuzzy and unconfirmed translations too.")


@collecting_rarely()
def train(
    system: str,
    corpus: Corpus | Training,
    options: Mapping[str, Any] | None = None,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    plugins: Sequence[str | Path] = (),
    glossary: str | Path | None = None,
    seed: int = defaults.SEED,
    timeout: float = defaults.TIMEOUT,
    progress: Progress = no_progress,
    checkpoints: str | Path | None = None,
    protect: bool = True,
    fresh: bool = False,
) -> Translator:
    """Train one system in a worker. `options` are its own; `settings` are those of others, by name.

    Without `protect`, its outputs come as a run gets them, whatever it has done to their codes.
    """
    tables = {**(settings or {})}
    if options:
        tables[system] = {**tables.get(system, {}), **options}
    folder = Path(checkpoints) if checkpoints else None
    spending = Spending(SpendingRequest(fresh=fresh))
    translator = Translator(Hosting(timeout, progress, folder, protects=protect, spending=spending))
    setup = Setup.load(tables, [Path(path) for path in plugins])
    setup.glossary = Path(glossary) if glossary else setup.glossary
    return translator.train(system, setup, corpus.training if isinstance(corpus, Corpus) else corpus, seed)


@overload
def translate(text: Input = (), *, out: None = None, **flags: Any) -> Iterator[tuple[str, Translation]]: ...
@overload
def translate(text: Input, *, out: str | Path, **flags: Any) -> TranslatedFiles: ...
@collecting_rarely()
def translate(
    text: Input = (),
    *,
    learn: Edited | Sequence[Edited] = (),
    save: str | Path | None = None,
    progress: Progress = no_progress,
    **flags: Any,
) -> Iterator[tuple[str, Translation]] | TranslatedFiles:
    """Train or load a system; have it `learn`, and `save` it. Then yields each line with its translation.

    With `out`, it writes the translation of a file or folder there instead, and returns what it did.
    """
    delivery = take_request(DeliveryRequest, flags)
    request, corpus, plugins = _requests("translate", flags)
    if request.model and given_flags(corpus).keys() - {"encoding", "columns"}:
        raise HarnessError(_MODEL_HOLDS_ALL)
    if save and Path(save).exists() and not is_model(Path(save)):
        raise HarnessError(f"--save {save} exists and is not a saved system; choose another name")
    has_corpus = bool(corpus.corpus or corpus.train or corpus.dev or corpus.test)
    job = _job(text, delivery, corpus, save)
    if job and not (has_corpus or request.model or corpus.langs) and (stated := job.stated_languages()):
        corpus = replace(corpus, langs=str(stated))
    checkpoints = Path(f"{save}.checkpoints") if save else None
    if save and request.dry_run:
        raise HarnessError("a dry run writes nothing; leave out --save or --dry-run")
    spending = Spending(request)
    translator = Translator(Hosting(request.timeout, progress, checkpoints, spending=spending))
    blocks: Iterable[Sequence[str]]
    if isinstance(text, str | Path):
        blocks = [] if job else [_plain_lines(Path(text), corpus.encoding)]
    else:
        blocks = [text] if isinstance(text, Sequence) else _arriving_lines(text)
    if request.model:
        _restore(translator, request.model, request.glossary, plugins)
    else:
        setup = plugins.setup()
        if has_corpus:
            _train(translator, request, setup, *resolve_training(corpus, setup))
        else:
            _train_by_default(translator, request, setup, corpus)
    if learn:
        translator.learn(learn, encoding=corpus.encoding, columns=split_list(corpus.columns or ""))
        if not save:
            log.log(NOTICE, "What is learnt lasts for this command only; --save FILE keeps it.")
    if save and checkpoints:
        translator.save(save)
        remove_checkpoints(checkpoints)
        log.info(f"Saved. Use it with: harness translate --model {shell_word(str(save))}")
    if not job:
        lines = _translations(translator, blocks, delivery.min_confidence)
        if request.dry_run:
            lines = iter(list(lines))
        translator.end_dry_run()
        return lines
    with translator:
        # The default corpus is nobody's memory, unless the system has learnt from it.
        profile = translator.system.profile
        pairs = translator.training.train if has_corpus or profile.needs_train or profile.uses else ()
        return job.run(translator, pairs, delivery.min_confidence, delivery.retranslate, progress)


@collecting_rarely()
def lexicon(
    out: str | Path, *, words: int = LEXICON_WORDS, progress: Progress = no_progress, **flags: Any
) -> list[Pair]:
    """Write a system's translations of the most frequent test words to a table, for someone to correct."""
    request, selection, plugins = _requests("lexicon", flags)
    write = writer_for(out := Path(out))
    if out.exists():
        raise HarnessError(f"{out} exists, and may hold corrections; choose another name")
    spending = Spending(request)
    with Translator(Hosting(request.timeout, progress, spending=spending)) as translator:
        setup = plugins.setup()
        corpus = resolve_corpus(selection, setup)
        if request.model:
            _restore(translator, request.model, request.glossary, plugins)
        else:
            _train(translator, request, setup, corpus)
        frequent = _frequent_words(" ".join(pair.source for pair in corpus.test).lower())[:words]
        translations = translator.translate(frequent)
    translator.end_dry_run()
    entries = [Pair(word, found.text or word) for word, found in zip(frequent, translations, strict=True)]
    with replacing(out) as stream:
        stream.writelines(write(entries, corpus.languages))
    return entries


def _requests(command: str, flags: dict[str, Any]) -> tuple[TranslatorRequest, CorpusRequest, PluginRequest]:
    corpus, plugins = take_request(CorpusRequest, flags), take_request(PluginRequest, flags)
    request = build_request(TranslatorRequest, command, flags)
    if request.command:
        if request.system or request.model:
            raise HarnessError("give one of --system, --model and --command")
        name, program = split_assignment("--command", request.command, "NAME=CMD")
        options = f"{name}.kind={defaults.COMMAND_ADAPTER}", f"{name}.command={program}"
        request, plugins = replace(request, system=name), replace(plugins, set=(*options, *plugins.set))
    if request.model and (request.system or plugins.set or request.seed is not None):
        raise HarnessError(_MODEL_HOLDS_ALL)
    return request, corpus, plugins


def _job(
    text: Input, delivery: DeliveryRequest, corpus: CorpusRequest, save: str | Path | None
) -> Job | None:
    if not delivery.out:
        if delivery.retranslate:
            raise HarnessError("--retranslate is for files that are translated in place; add --out OUT")
        return None
    if not isinstance(text, str | Path):
        raise HarnessError(
            "--out needs a file or folder to translate; name one, or redirect the output with >"
        )
    if save and Path(save).resolve() == delivery.out.resolve():
        raise HarnessError("--save and --out name the same file; change one")
    return Job(Path(text), delivery.out, corpus.encoding, tuple(split_list(corpus.columns or "")))


def _plain_lines(path: Path, encoding: str | None) -> list[str]:
    if path.is_dir():
        raise HarnessError(f"{path} is a folder; add --out FOLDER for its translation")
    file = one_file(path)
    with suppress(UnknownFormatError):
        if not format_of(file):
            return split_lines(file.read_text(encoding))
    raise HarnessError(
        f"{file} is not plain text, and its syntax would be translated too; add --out OUT to fill it in, "
        "or, if it has a segment on each line, pipe it to standard input"
    )


def _restore(translator: Translator, model: Path, glossary: Path | None, plugins: PluginRequest) -> None:
    """Of the configuration, only the glossary applies to a saved system."""
    if not glossary and (glossary := read_config(plugins.config).glossary) and not plugins.config:
        log.warning(unasked_warning([GLOSSARY]))
    translator.restore(model, plugins.plugin, glossary)


def _train(
    translator: Translator,
    request: TranslatorRequest,
    setup: Setup,
    corpus: Corpus,
    dev_in_train: bool = False,
) -> None:
    if not request.system:
        raise HarnessError(
            "name a system with --system NAME (see 'harness list'), or a saved one with --model"
        )
    for warning in corpus.warnings:
        log.warning(warning)
    setup.glossary = request.glossary or setup.glossary
    seed = defaults.SEED if request.seed is None else request.seed
    translator.train(request.system, setup, corpus.training, seed, dev_in_train)


def _train_by_default(
    translator: Translator, request: TranslatorRequest, setup: Setup, corpus: CorpusRequest
) -> None:
    """On the default corpus. An engine needs none, and so serves languages that it lacks."""
    try:
        learnt, dev_in_train = resolve_training(corpus, setup)
    except HarnessError as lack:
        if not corpus.langs:
            raise
        try:
            _train(translator, request, setup, Corpus("", parse_languages(corpus.langs), (), (), ()))
        except NotApplicableError as error:
            raise HarnessError(f"{error}; name a corpus with --corpus, since {lack}") from None
        return
    if request.system:
        log.log(
            NOTICE,
            f"No --corpus was given, so {request.system} gets the default: {defaults.CORPUS}, "
            f"{learnt.languages}, {counted(len(learnt.train), 'training pair')}.",
        )
    _train(translator, request, setup, learnt, dev_in_train)


def _translations(
    translator: Translator, blocks: Iterable[Sequence[str]], least: float
) -> Iterator[tuple[str, Translation]]:
    """A blank line stays as it is."""
    with closing(translator):
        for lines in blocks:
            refuse_long_segments(lines, "the input")
            translations = translator.stream([Segment(nfc(line)) for line in lines if line.strip()])
            for line in lines:
                own = next(translations) if line.strip() else Translation(line)
                yield (
                    line,
                    replace(own, text="") if least and line.strip() and is_doubtful(own, least) else own,
                )


def _arriving_lines(stream: BufferedReader | BytesIO) -> Iterator[list[str]]:
    """Whole lines as soon as they come, so that another program can send one and wait for its answer."""
    unfinished, number = b"", 1
    while block := stream.read1(BLOCK_BYTES):
        whole, end, unfinished = (unfinished + block).rpartition(b"\n")
        if end:
            yield _utf8_lines(whole + end, number)
            number += whole.count(b"\n") + 1
    if unfinished:
        yield _utf8_lines(unfinished, number)


def _utf8_lines(data: bytes, first: int) -> list[str]:
    try:
        # UTF-16 can pass for UTF-8 but for its NULs.
        data.replace(b"\0", b"\xff").decode()
    except UnicodeDecodeError as error:
        line = first + data.count(b"\n", 0, error.start)
        raise HarnessError(
            f"standard input, line {line}: not UTF-8 text; convert it, or give it as a file with --encoding"
        ) from None
    return split_lines(decode(data, "utf-8", "standard input"))


def _frequent_words(text: str) -> list[str]:
    counts = Counter(word for word in split_words(text) if pattern(r"\p{L}[\p{L}\p{M}]*").fullmatch(word))
    joined = pattern(rf"{WORD}(?:['’]{WORD})+").findall(text)
    bound = Counter(split_words(" ".join(joined)))
    return [word for word, total in counts.most_common() if total - bound[word] >= _LEAST_FREE_SHARE * total]
