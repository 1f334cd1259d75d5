"""A documentation corpus from LibreOffice's help pages."""

from dataclasses import dataclass
from pathlib import Path

from harness.api import Corpus, CorpusSource, HarnessError, Languages, option
from harness_corpora.fixed_split import fixed_split
from harness_corpora.locales import find_locale

_INSTALLED = (
    "/usr/share/libreoffice/help",
    "/usr/lib*/libreoffice/help",
    "/opt/libreoffice*/help",
    "/Applications/LibreOffice.app/Contents/Resources/help",
    "C:/Program Files/LibreOffice/help",
)
_WITHIN = ("", "help", *(place.lstrip("/") for place in _INSTALLED[:3]))
"""Where the help lies in a folder that the user names: itself, an installation, or unpacked packages."""


class Office(CorpusSource):
    """LibreOffice's help pages, sentence by sentence, split by page."""

    name = "office"
    default_languages = Languages("en", "fr")

    @dataclass(frozen=True)
    class Options:
        folder: Path | None = option(
            None, help="The help, with a folder for each language. Default: installed."
        )
        max_words: int = option(60, help="Leave out segments that are longer on either side.", low=1)

    options: Options

    def load(self, languages: Languages) -> Corpus:
        from harness_corpora.help_pages import aligned_segments

        source, target = self._pages(languages.source), self._pages(languages.target)
        pairs = (
            pair
            for pair in aligned_segments(source, target)
            if max(len(pair.source.split()), len(pair.target.split())) <= self.options.max_words
        )
        parts = fixed_split(pairs, lambda pair: str(pair.document), dev_one_in=45)
        return Corpus(self.name, languages, *parts, notes=("Split: by a checksum of each page's name.",))

    def _pages(self, language: str) -> Path:
        folder = self.options.folder
        if folder:
            found = [pages for place in _WITHIN for pages in folder.glob(str(Path(place, "*", "text")))]
        else:
            places = (Path(place, "*", "text") for place in _INSTALLED)
            found = [pages for at in places for pages in Path(at.anchor).glob(str(at.relative_to(at.anchor)))]
        by_name = {pages.parent.name: pages for pages in sorted(found)}
        # The help is written in American English; the British is one more translation.
        name = find_locale("en-US" if language == "en" else language, by_name, folder or "LibreOffice's help")
        if name is None:
            present = f" (there is {', '.join(by_name)})" if by_name else ""
            raise HarnessError(
                f"LibreOffice's help in '{language}' is not {f'in {folder}' if folder else 'installed'}"
                f"{present}; install it (on Debian, "
                "libreoffice-help-en-us, libreoffice-help-fr and so on), or give --set office.folder=FOLDER"
            )
        return by_name[name]
