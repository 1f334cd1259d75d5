"""JSON Lines, or a JSON list, of objects."""

import json
import re
from collections.abc import Iterator
from itertools import zip_longest

from harness.errors import HarnessError
from harness.formats.columns import TableLayout, find_layout
from harness.formats.files import InputFile
from harness.formats.headings import role_of
from harness.formats.table_units import units_in
from harness.formats.tables import Sheet
from harness.formats.units import ReadOptions, Units

_MAX_KEYS = 500
_NAMED_KEYS = 12
_VALUE = re.compile(r"\S")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_FORM = 'each should be an object like {"source": "...", "target": "..."}'


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    """As a table with a row for each object, under a header of all their keys."""
    records = [dict(_cells(record)) for value in _records(file, options) for record in _rows(value)]
    if not records:
        return [Units(file)]
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > _MAX_KEYS:
        raise HarnessError(f"{file} has more than {_MAX_KEYS} different keys; {_FORM}")
    sheet = Sheet(file, "", [keys, *([record.get(key, "") for key in keys] for record in records)])
    # Nothing in JSON is padding, so the cells are not trimmed.
    rows = list(enumerate(sheet.rows, 1))
    layout = (
        TableLayout(None, (0,), 0)
        if len(keys) == 1 and options.side != "pairs"
        else find_layout(sheet, rows, options)
        if keys
        else None
    )
    if layout is None or layout.header != 0:
        found = f"the keys {', '.join(keys[:_NAMED_KEYS])}" if keys else "no key with text directly under it"
        raise HarnessError(f"{file} has {found}; {_FORM}, or else name two keys as in --columns KEY,KEY")
    return units_in(sheet, rows, layout, options)


def _records(file: InputFile, options: ReadOptions) -> Iterator[dict[str, object]]:
    """The values may each have a line, or be spread over several, or be in a list."""
    text = file.read_text(options.encoding)
    # Numbers stay as they were written, so that 1.50 is not 1.5.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
    has_surrogates, end = _SURROGATE.search(text), 0

    def refusal(position: int, problem: str) -> HarnessError:
        number = text.count("\n", 0, position) + 1
        return HarnessError(f"{file}, line {number} {problem}; {_FORM}")

    while found := _VALUE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, found.start())
            if has_surrogates:
                json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair is no text.
        except (ValueError, RecursionError) as error:
            # An object that is cut short is noticed only on the next line.
            position = getattr(error, "pos", found.start()) if found[0] == "[" else found.start()
            raise refusal(position, f"is not valid JSON ({getattr(error, 'msg', error)})") from None
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict | str):
                raise refusal(found.start(), "holds something other than a pair")
            yield record if isinstance(record, dict) else {"text": record}


def _rows(record: dict[str, object]) -> list[dict[str, object]]:
    """A list of sources makes it an object of columns. Elsewhere a list holds further references."""
    lists = {key: value for key, value in record.items() if isinstance(value, list)}
    if not any(role_of(key) == "source" for key in lists):
        return [record]
    return [{**record, **dict(zip(lists, row, strict=True))} for row in zip_longest(*lists.values())]


def _cells(record: dict[str, object]) -> Iterator[tuple[str, str]]:
    """A list gives `key`, `key 2`..., and `{"translation": {"en": ...}}`, as Hugging Face has it, gives `en`."""
    inner = record.get("translation")
    for key, value in {**record, **(inner if isinstance(inner, dict) else {})}.items():
        for number, item in enumerate(value if isinstance(value, list) else [value], 1):
            if not isinstance(item, dict | list):
                yield (f"{key} {number}" if number > 1 else key), "" if item is None else str(item)
