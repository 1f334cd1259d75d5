"""From text to a model's tokens and back, with nothing lost.

A tokenizer drops some characters and changes others. Three things make up for it:

- A source's codes, and whatever else of it the model could not carry over, are *masked* as `X1`, `X2`...
- Punctuation and spaces that the tokenizer *folds*, as it does a no-break space, come back where train has them.
  So does a letter for which the model writes its unknown token, as T5 does for `À`.
- Any other character of a target is *escaped* by its number, so that the examples can teach it: `Q202Q` is `Ê`.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import takewhile
from typing import Any

from harness.api import find_codes, pattern

type Masks = Mapping[str, str]
"""The name of each masked piece of a source."""

_NAMES = [letter + digit for letter in "XZYWVKJ" for digit in "123456789"]
_NAME = re.compile("|".join(_NAMES))
_ESCAPE = re.compile(r"Q(\d{1,6})Q")
_LOOKALIKE = re.compile(rf"(?={_NAME.pattern}|Q\d).")
_LINE_BREAK = r"[ \t]*[\t\n\r\u2028]\s*"


class Spelling:
    """`folds` is what `learn_folds` gave."""

    def __init__(self, tokenizer: Any, prefix: str, folds: Mapping[str, Mapping[str, str]]) -> None:
        self._tokenizer, self._prefix, self.folds = tokenizer, prefix, folds
        self._written, self._is_read = cache(self._round_trip), cache(self._can_read)
        self._unknown = str(tokenizer.unk_token)
        self._silent = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}

    def _round_trip(self, character: str) -> str:
        """What the model writes for it: itself, its folded form, or nothing."""
        if character.isspace():
            return " "
        ids = self._tokenizer(text_target=character, add_special_tokens=False)["input_ids"]
        text: str = self._tokenizer.decode(ids, skip_special_tokens=True).strip()
        is_folded = unicodedata.category(character)[0] == "P" and self._tokenizer.unk_token_id not in ids
        return text if text == character or is_folded else ""

    def _can_read(self, character: str) -> bool:
        return self._tokenizer.unk_token_id not in self._tokenizer(character)["input_ids"]

    def unwritable_share(self, targets: Iterable[str]) -> float:
        """Of their letters."""
        counts = Counter(filter(str.isalpha, "".join(targets)))
        return sum(count for letter, count in counts.items() if not self._written(letter)) / max(
            1, counts.total()
        )

    def masks(self, source: str) -> Masks:
        """Those past the last name go without, and are escaped instead."""
        pieces = [code.text for code in find_codes(source)] + re.findall(_LINE_BREAK, source)
        rest = _replaced(source, dict.fromkeys(pieces, " "))
        letters = {each for each in rest if unicodedata.category(each)[0] in "LM"}
        if unread := re.escape("".join(sorted(each for each in letters if not self._is_read(each)))):
            pieces += pattern(rf"\p{{Latin}}*[{unread}][\p{{Latin}}{unread}]*").findall(rest)
        if marks := re.escape(
            "".join(sorted(each for each in set(rest) - letters if not self._written(each)))
        ):
            pieces += re.findall(f"[{marks}]+", rest)
        # Text that looks like a name or an escape must not be taken for one.
        pieces += [found[0] for form in (_NAME, _ESCAPE) for found in form.finditer(rest)]
        return dict(zip(dict.fromkeys(pieces), _NAMES, strict=False))

    def source(self, text: str, masks: Masks) -> list[int]:
        ids: list[int] = self._tokenizer(self._prefix + _masked(text, masks))["input_ids"]
        return ids

    def target(self, text: str, masks: Masks) -> list[int]:
        pieces = re.split(f"({_any_of(masks).pattern})", text)
        # Between the masks, what looks like a name or an escape has its capitals escaped.
        pieces[::2] = [_LOOKALIKE.sub(lambda found: f"Q{ord(found[0])}Q", piece) for piece in pieces[::2]]
        pieces[1::2] = [_masked(piece, masks) for piece in pieces[1::2]]
        spelt = "".join([self._written(each) or f"Q{ord(each)}Q" for each in "".join(pieces)])
        ids: list[int] = self._tokenizer(text_target=spelt, add_special_tokens=False)["input_ids"]
        return ids

    def text(self, ids: list[int], masks: Masks, known: str) -> str | None:
        """None if it has a name or an unknown token that stands for nothing, or escapes a character not in `known`."""
        kept = [token for token in ids if token not in self._silent]
        text: str = self._tokenizer.decode(kept, clean_up_tokenization_spaces=False)
        text, pieces = self._unfolded(text.strip()), {name: piece for piece, name in masks.items()}
        if self._unknown in text:
            return None
        escaped = {found[0]: chr(int(found[1])) for found in _ESCAPE.finditer(text)}
        names = _NAME.findall(_ESCAPE.sub("", text))
        if any(each not in known for each in escaped.values()) or not all(map(pieces.__contains__, names)):
            return None
        for name, piece in pieces.items():
            text = re.sub(f" *{name} *", name, text) if piece.isspace() else text
        return _replaced(text, pieces | escaped)

    def learn_folds(self, targets: Iterable[str]) -> None:
        """For each folded form and its surroundings, what train most often has there, if not the form itself."""
        text = "\n".join(targets)
        forms = {
            each: form
            for each in set(text) - {"\n", "\t", "\r"}
            if (form := self._written(each)) not in ("", each)
        }
        unwritten = (each for each in set(text) if each.isalpha() and not self._written(each))
        forms |= {each: self._unknown for each in unwritten if not self._is_read(each)}
        counts = defaultdict[tuple[str, str], Counter[str]](Counter)
        for found in _any_of({*forms, *forms.values()}).finditer(text):
            counts[forms.get(found[0], found[0]), self._surroundings(found)][found[0]] += 1
        self.folds = folds = dict[str, dict[str, str]]()
        for (form, surroundings), own in counts.items():
            if (usual := own.most_common(1)[0][0]) != form:
                folds.setdefault(form, {})[surroundings] = usual

    def _unfolded(self, text: str) -> str:
        return _any_of(self.folds).sub(
            lambda found: self.folds[found[0]].get(self._surroundings(found), found[0]), text
        )

    def _surroundings(self, found: re.Match[str]) -> str:
        """The sort of character on either side. A mark that opens before it, or any mark after it, is enough."""
        if found[0] == self._unknown or found[0].isalpha():
            # For a letter, the rest of its word must fit: "|te" in "Êtes", and "|" for "À".
            rest = found.string[max(0, found.start() - 1) : found.start()], found.string[found.end() :][:2]
            return "|".join("".join(takewhile(str.isalpha, each)) for each in rest)
        before, after = found.string[found.start() - 1 : found.start()], found.string[found.end() :][:1]
        sorts = [unicodedata.category(each.strip() or " ") for each in (before, after)]
        if found[0].isspace() and sorts[1][0] in "PS":
            return f"before {self._written(after)}"
        return f"after {before}" if sorts[0] in ("Pi", "Ps") else " ".join(sorts)


def _any_of(texts: Iterable[str]) -> re.Pattern[str]:
    """The longest first. With no texts, it matches nothing."""
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)")


def _replaced(text: str, replacements: Mapping[str, str]) -> str:
    return _any_of(replacements).sub(lambda found: replacements[found[0]], text) if replacements else text


def _masked(text: str, masks: Masks) -> str:
    return _replaced(text, {piece: f" {name} " if piece.isspace() else name for piece, name in masks.items()})
