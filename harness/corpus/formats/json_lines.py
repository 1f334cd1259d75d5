"""JSON Lines, or one JSON list, of objects."""

import json
from collections.abc import Iterator

from harness.corpus.decoding import split_lines
from harness.corpus.files import InputFile
from harness.corpus.formats.columns import find_layout
from harness.corpus.formats.tables import table_units
from harness.corpus.sheets import Sheet
from harness.corpus.translation_units import ReadOptions, Units
from harness.errors import HarnessError

_MAX_KEYS = 500
_FORM = 'each should be an object like {"source": "...", "target": "..."}'


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    sheet = as_sheet(file, options)
    if not sheet.rows[0]:
        return [Units(file)]
    layout = find_layout(sheet.rows, options, str(file))
    if layout is None or layout.header != 0:
        raise HarnessError(
            f"{file} has the keys {', '.join(sheet.rows[0])}; call two of them source and target, "
            "or name them as in --columns KEY,KEY"
        )
    return [table_units(file, sheet, layout, options)]


def as_sheet(file: InputFile, options: ReadOptions) -> Sheet:
    """A row for each object, under a header of all their keys."""
    records = [dict(_cells(record)) for record in _records(file, options)]
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > _MAX_KEYS:
        raise HarnessError(f"{file} has more than {_MAX_KEYS} different keys; {_FORM}")
    return Sheet("", [keys, *([record.get(key, "") for key in keys] for record in records)])


def _records(file: InputFile, options: ReadOptions) -> Iterator[dict[str, object]]:
    text = file.read_text(options.encoding, options.say)
    # Numbers stay as they were written, so that 1.50 is not 1.5.
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
    is_list = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_list else split_lines(text), 1):
        if not line.strip():
            continue
        try:
            value = decoder.decode(line)
            if "\\ud" in line.lower():
                json.dumps(value, ensure_ascii=False).encode()  # Half a surrogate pair is no text.
        except (ValueError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1
            reason = getattr(error, "msg", error)
            raise HarnessError(f"{file}, line {number} is not valid JSON ({reason}); {_FORM}") from None
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict | str):
                raise HarnessError(f"{file}, line {number} holds something other than a pair; {_FORM}")
            yield record if isinstance(record, dict) else {"text": record}


def _cells(record: dict[str, object]) -> Iterator[tuple[str, str]]:
    """A list gives `key`, `key 2`..., and `{"translation": {"en": ...}}`, as Hugging Face has it, gives `en`."""
    inner = record.get("translation")
    for key, value in {**record, **(inner if isinstance(inner, dict) else {})}.items():
        for number, item in enumerate(value if isinstance(value, list) else [value], 1):
            if not isinstance(item, dict | list):
                yield (f"{key} {number}" if number > 1 else key), "" if item is None else str(item)
