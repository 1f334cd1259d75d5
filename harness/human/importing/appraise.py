"""Appraise's export of scores, which has no header and holds rows that rate no output of the run."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache

from harness.errors import HarnessError
from harness.formats.headings import role_of, squashed
from harness.formats.tables import Row, Sheet, Table, padded
from harness.human.importing.scores import parse_number
from harness.languages import base_language
from harness.store.run import Run

_HEADINGS = ["username", "system", "itemId", "itemType", "srcLang", "trgLang", "score"]
_CONTROL_TYPES = frozenset({"BAD", "REF", "CHK", "SRC"})


def appraise_table(sheet: Sheet, rows: list[Row]) -> Table | None:
    """None unless the rows are Appraise's, under no header or under its own names."""
    header = rows[0][1] if squashed("".join(rows[0][1][:7])) == squashed("".join(_HEADINGS)) else None
    body = [row for row in rows if row[1] != header]
    if not body or len(body[0][1]) < len(_HEADINGS):
        return None
    _, _, item, item_type, _, _, score, *more = body[0][1]
    if item_type.upper() not in {"TGT", *_CONTROL_TYPES} or None in (parse_number(item), parse_number(score)):
        return None
    if any(cell.startswith("[") for cell in more):
        raise HarnessError(
            f"{sheet} is Appraise's export of error span annotation (ESA), which cannot be imported; to import "
            "its scores alone, put the rows that count in a table headed judge, system, segment, score"
        )
    by_document = len(more) > 1 and more[1].lower() in ("true", "false")
    headings = [*_HEADINGS[:-1], "score (0-100)", *["documentId", "isDocScore"] * by_document]
    headings += ["timeStart", "timeEnd"]
    return Table(sheet, headings, padded(body, len(headings)))


def without_other_rows(table: Table, run: Run) -> tuple[Table, Counter[str], list[int]]:
    """Less the control items, scores of whole documents and other language pairs, which are counted; and the
    columns that showed them."""
    corpus, other_pair = run.manifest.corpus, "rows of other language pairs"
    languages = {"source language": corpus.source_lang, "target language": corpus.target_lang}
    roles, keys = list(map(role_of, table.headings)), list(map(squashed, table.headings))
    wanted = {roles.index(role): base_language(tag) for role, tag in languages.items() if role in roles}
    types = [column for column, key in enumerate(keys) if key in ("itemtype", "type")]
    types = [column for column in types if "TGT" in map(str.upper, table.cells(column))]
    whole = [column for column, key in enumerate(keys) if key in ("isdocscore", "iscompletedocument")]
    rows, left_out, language_of = [], Counter[str](), cache(_language)
    for row in table.rows:
        cells = row[1]
        if wanted and any(language_of(cells[column]) not in (None, tag) for column, tag in wanted.items()):
            left_out[other_pair] += 1
        elif types and cells[types[0]].upper() in _CONTROL_TYPES:
            left_out["control rows"] += 1
        elif whole and cells[whole[0]].lower() == "true":
            left_out["scores of whole documents"] += 1
        else:
            rows.append(row)
    if left_out[other_pair] == len(table.rows) > 0:
        pairs = dict.fromkeys("-".join(cells[column] for column in wanted) for _, cells in table.rows)
        raise HarnessError(f"{table.sheet} rates {', '.join(pairs)}, but this run is {corpus.languages}")
    return replace(table, rows=rows), left_out, [*wanted, *types, *whole]


def _language(cell: str) -> str | None:
    with suppress(HarnessError):
        return base_language(cell)
    return None
