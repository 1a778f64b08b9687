"""The results that a workbook stores beside its formulas, which openpyxl drops as it saves.

A spreadsheet program works them out again, but any other reader would see empty cells.
"""

import io
import re
import zipfile
from collections.abc import Callable
from functools import cache, partial
from xml.sax.saxutils import escape

import openpyxl
from openpyxl.utils.datetime import to_excel
from openpyxl.workbook.properties import CalcProperties
from openpyxl.worksheet.worksheet import Worksheet

# As openpyxl writes a formula's cell: its place, its style, the formula, and an empty result.
_CELL = re.compile(
    r'<c r="(?P<place>\w+)"(?P<style> s="\d+")?>(?P<formula><f\b[^>]*(?:/>|>[^<]*</f>))'
    r"(?:<v ?/>|<v></v>)"
)


def saved(book: openpyxl.Workbook, load_results: Callable[[], openpyxl.Workbook]) -> bytes:
    """The file of `book`, in which each formula has the value of its cell in the results."""
    book.calculation = book.calculation or CalcProperties()
    book.calculation.fullCalcOnLoad = True  # a formula may read a cell that is now filled
    bare, whole, results = io.BytesIO(), io.BytesIO(), cache(load_results)
    book.save(bare)
    titles = {sheet.path.lstrip("/"): sheet.title for sheet in book.worksheets}
    with zipfile.ZipFile(bare) as source, zipfile.ZipFile(whole, "w") as target:
        for member in source.infolist():
            data = source.read(member)
            if member.filename in titles and _CELL.search(text := data.decode()):
                sheet = results()[titles[member.filename]]
                data = _CELL.sub(partial(_with_result, sheet), text).encode()
            target.writestr(member, data)
    return whole.getvalue()


def _with_result(results: Worksheet, match: re.Match[str]) -> str:
    cell = results[match["place"]]
    value, kind = cell.value, {"s": "str", "d": "n"}.get(cell.data_type, cell.data_type)
    if value is None:
        return match[0]
    if cell.data_type == "d":
        value = to_excel(value, results.parent.epoch)
    text = escape(str(int(value) if kind == "b" else value), {"\r": "&#13;"})
    start = f'<c r="{match["place"]}"{match["style"] or ""} t="{kind}">'
    return f"{start}{match['formula']}<v>{text}</v>"
