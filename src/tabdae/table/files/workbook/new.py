"""A new workbook that holds a frame."""

import zipfile
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import IO, Any

import pandas as pd

from tabdae.table.files.workbook.package import PLAIN
from tabdae.table.files.workbook.sheet import place_of
from tabdae.table.files.workbook.values import EPOCH, cell_markup, shape_of, storable

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINK = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# The number formats of styles 1, 2, and so on.
_CODES = {
    "date": "yyyy-mm-dd",
    "moment": "yyyy-mm-dd hh:mm:ss",
    "time": "hh:mm:ss",
    "duration": "[h]:mm:ss",
}
_STYLES = {name: style for style, name in enumerate(_CODES, 1)}
_FIRST_OWN = 164  # the lower numbers are those of built-in formats


def write_sheet(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    columns = (values.astype(object).where(values.notna(), None) for _, values in frame.items())
    rows = chain([tuple(map(str, frame.columns))], zip(*columns, strict=True))
    sheet = [
        f'<worksheet {_MAIN}><dimension ref="A1:{place_of(len(frame) + 1, frame.shape[1] or 1)}"/>'
        '<sheetFormatPr defaultColWidth="19" defaultRowHeight="15"/><sheetData>'.encode(),
        *(b"".join(_row(number, row)) for number, row in enumerate(rows, 1)),
        b"</sheetData></worksheet>",
    ]
    with zipfile.ZipFile(stream, "w") as archive:
        for name, xml in {**_other_parts(), "xl/worksheets/sheet1.xml": b"".join(sheet)}.items():
            archive.writestr(zipfile.ZipInfo(name), xml, zipfile.ZIP_DEFLATED)


def _row(row: int, values: tuple[Any, ...]) -> Iterator[bytes]:
    yield b'<row r="%d">' % row
    for column, value in enumerate(values, 1):
        if value is not None:
            stored = storable(value, EPOCH)
            style = _STYLES.get("moment" if isinstance(stored, datetime) else shape_of(stored), 0)
            yield cell_markup(place_of(row, column), style, stored, EPOCH)
    yield b"</row>"


def _other_parts() -> dict[str, str | bytes]:
    codes = dict(enumerate(_CODES.values(), _FIRST_OWN))
    formats = "".join(f'<numFmt numFmtId="{n}" formatCode="{code}"/>' for n, code in codes.items())
    styles = "".join(f'<xf numFmtId="{n}" xfId="0" applyNumberFormat="1"/>' for n in (0, *codes))
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{PLAIN}"/>'
        f'<Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>'
        f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/>'
        "</Types>",
        "_rels/.rels": _links(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": _links(
            worksheet="worksheets/sheet1.xml", styles="styles.xml"
        ),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINK}">'
        '<sheets><sheet name="Sheet" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/styles.xml": f"<styleSheet {_MAIN}><numFmts>{formats}</numFmts>"
        '<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills>'
        "<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>"
        f"<cellXfs>{styles}</cellXfs>"
        '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
    }


def _links(**targets: str) -> str:
    links = "".join(
        f'<Relationship Id="{kind}" Type="{_LINK}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'
