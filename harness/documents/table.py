"""CSV, TSV and XLSX. The marks are in the columns `state` and `origin`, which are added if need be."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from zipfile import ZipFile

from harness.documents.document import (
    Document,
    Edit,
    Slot,
    around,
    is_direction,
    require_direction,
    spliced,
    takes_earlier,
    with_attributes,
    xml_bytes,
)
from harness.errors import HarnessError
from harness.formats import UnknownFormatError, table_units
from harness.formats.cell_text import FORMULA
from harness.formats.columns import TableLayout
from harness.formats.decoding import decode, verbatim
from harness.formats.delimited import cell_spans
from harness.formats.files import InputFile
from harness.formats.remarks import remark
from harness.formats.tables import Sheet, SheetTable, column_letter
from harness.formats.units import ReadOptions
from harness.formats.xml_stream import Element, XmlText, attribute, children

type Cells = dict[int, dict[int, str]]
"""New text by row, from 1, and column, from 0."""


class TableFile(Document):
    def __init__(self, file: InputFile, earlier: InputFile | None, options: ReadOptions) -> None:
        self._read(file, options)
        if earlier:
            own = self.slots
            self._read(earlier, options)
            is_same = [slot.source for slot in own] == [slot.source for slot in self.slots]
            if not is_same or not all(
                takes_earlier([new], [old], earlier) or new.state == "untranslated"
                for new, old in zip(own, self.slots, strict=True)
            ):
                raise HarnessError(
                    f"{earlier} exists, and is not a translation of {file}; choose another --out"
                )

    def _read(self, file: InputFile, options: ReadOptions) -> None:
        assert options.languages
        self._file, self._options, self._target = file, options, options.languages.target
        self._sheets: list[tuple[SheetTable, TableLayout, dict[int, Slot]]] = []
        directions = []
        for sheet, rows, layout in table_units.tables_in(file, options):
            if layout.header is None or layout.source is None:
                raise UnknownFormatError(
                    f"{sheet} has no header that names its source, so no column can mark what needs review; "
                    "head the columns 'source' and 'target'"
                )
            table, slots = SheetTable.under(sheet, rows, layout.header), {}
            for direction, number, pair in table_units.numbered_pairs(table, layout, options):
                directions.append(direction)
                if pair.source and is_direction(direction, options.languages):
                    where = f"sheet {sheet.name}, row {number}" if sheet.name else f"row {number}"
                    slots[number] = Slot(pair, where, source=sheet.rows[number - 1][layout.source])
            self._sheets.append((table, layout, slots))
        require_direction(file, directions, options.languages)
        self.slots = [slot for *_, slots in self._sheets for slot in slots.values()]

    def written(self) -> bytes:
        data = self._file.read_bytes()
        changes = [(each[0].sheet, cells) for each in self._sheets if (cells := self._cells(*each))]
        if not changes:
            return data
        return self._workbook(changes) if changes[0][0].name else self._delimited(data, changes[0][1])

    def _cells(self, table: SheetTable, layout: TableLayout, slots: dict[int, Slot]) -> Cells:
        cells: Cells = defaultdict(dict)
        columns = {role: layout.column(role) for role in ("state", "origin", "fuzzy")}
        columns["target"] = next(iter(layout.references), None)
        header = table.header_row or 0
        width = max(len(row) for row in table.sheet.rows[header - 1 :])

        def put(number: int, role: str, text: str) -> None:
            if (column := columns[role]) is None:
                column = columns[role] = width + len(cells[header])
                cells[header][column] = f"target ({self._target})" if role == "target" else role
            cells[number][column] = text

        for number, slot in slots.items():
            if not (fill := slot.fill):
                continue
            # After a space a formula is text.
            is_formula = not table.sheet.name and FORMULA.match(fill.text) and not FORMULA.match(slot.source)
            put(number, "target", f" {fill.text}" if is_formula else fill.text)
            if fill.needs_review:
                put(number, "state", "needs review")
                put(number, "origin", fill.note)
            # The mark of a row that had no text here is about another language's column.
            elif slot.pair.state == "untranslated" or (slot.pair.state and slot.pair.target):
                for role, text in (("state", "translated"), ("origin", ""), ("fuzzy", "false")):
                    if columns[role] is not None:
                        put(number, role, text)
        for column in cells.get(header, {}) if not table.sheet.name else ():
            for number, _ in table.rows:
                cells[number].setdefault(column, "")
        return cells

    def _delimited(self, data: bytes, cells: Cells) -> bytes:
        written = verbatim(data, self._options.encoding, str(self._file))
        plain = decode(data, self._options.encoding, str(self._file))
        separator, has_quotes, rows = cell_spans(written.text, plain, self._file)

        def cell(text: str) -> str:
            if has_quotes and (re.search(r'["\r\n]|^ ', text) or separator in text):
                return '"' + text.replace('"', '""').replace("\n", written.newline) + '"'
            return text.replace(separator, " ")

        edits = []
        for number, own in cells.items():
            spans = rows[number - 1]
            edits += [(*spans[column], cell(text)) for column, text in own.items() if column < len(spans)]
            added = [separator + cell(own.get(column, "")) for column in range(len(spans), max(own) + 1)]
            edits.append((spans[-1][1], spans[-1][1], "".join(added)))
        text = spliced(written.text, edits)
        try:
            return text.encode(written.encoding)
        except UnicodeEncodeError:
            remark(f"The translation of {self._file} is in UTF-8, as {written.encoding} cannot hold it.")
            return text.encode("utf-8-sig")

    def _workbook(self, changes: list[tuple[Sheet, Cells]]) -> bytes:
        """Only the worksheets' XML changes, so styles, formulas and all else stay."""

        def part(name: str, root: str) -> XmlText:
            return XmlText.read(InputFile(self._file.path, name), None, root)

        links = children(part("xl/_rels/workbook.xml.rels", "Relationships").root)
        paths = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links}
        sheets = part("xl/workbook.xml", "workbook").root.iter("{*}sheet")
        names = {sheet.get("name"): paths[attribute(sheet, "id")] for sheet in sheets}
        parts = {}
        for sheet, cells in changes:
            xml = part(names[sheet.name], "worksheet")
            parts[names[sheet.name]] = xml_bytes(
                spliced(xml.text, _cell_edits(xml, sheet, cells)), xml.written
            )
        stream = io.BytesIO()
        with ZipFile(self._file.path) as old, ZipFile(stream, "w") as new:
            for member in old.infolist():
                new.writestr(member, parts.get(member.filename) or old.read(member))
        return stream.getvalue()


def _cell_edits(xml: XmlText, sheet: Sheet, cells: Cells) -> Iterator[Edit]:
    prefix = f"{xml.root.prefix}:" if xml.root.prefix else ""
    width = max(len(sheet.rows[0]), *(column + 1 for own in cells.values() for column in own))
    places = {column_letter(column): column for column in range(width)}
    for size in xml.root.iterfind("{*}dimension"):  # Some readers stop where it says.
        tag = xml.text[slice(*xml.spans[size][:2])]
        yield *xml.spans[size][:2], with_attributes(tag, {"ref": f"A1:{[*places][-1]}{len(sheet.rows)}"})
    number = 0
    for row in xml.root.iterfind("{*}sheetData/{*}row"):
        number, column, present = int(row.get("r", number + 1)), -1, dict[int, Element]()
        for cell in row.iterfind("{*}c") if number in cells else ():
            letters = cell.get("r", "").rstrip("0123456789")
            column = places.get(letters, width + len(present)) if letters else column + 1
            present[column] = cell
        for column, text in sorted(cells.get(number, {}).items()):
            name, old = f"{column_letter(column)}{number}", present.get(column)
            if old is not None and old.find("{*}f") is not None:
                raise HarnessError(f"{sheet}, cell {name} has a formula where text is to go; clear it")
            tag = with_attributes(f"<{prefix}c>", {"r": name, "s": None if old is None else old.get("s")})
            content = around(
                f"<{prefix}is>", around(f'<{prefix}t xml:space="preserve">', escape(text, quote=False))
            )
            later = (xml.spans[cell].start for place, cell in present.items() if place >= column)
            start = next(later, xml.spans[row].closing)
            end = start if old is None else xml.spans[old].end
            yield start, end, around(with_attributes(tag, {"t": "inlineStr"}), content)
