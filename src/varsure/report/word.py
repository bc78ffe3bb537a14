"""A document as a Word file in Word's built-in styles, with the same bytes each time."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

import docx
import numpy as np
from docx.enum.text import WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from varsure.core.files import written_whole
from varsure.report.document import (
    Block,
    Bullets,
    Captioned,
    Document,
    Facts,
    Heading,
    Paragraph,
    Picture,
    Table,
)

__all__ = ["write_word"]

_TEXT_WIDTH, _MOST_HEIGHT = Cm(17), Cm(21)
_LETTERS = 80
"""Of a table, across the page, even in bold."""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_word(document: Document, path: Path) -> None:
    word = _blank()
    word.core_properties.title = _clean(document.title)[:255]
    word.add_heading(_clean(document.title), 0)
    blocks = list(document.opening)
    for part in document.parts:
        blocks += [Heading(part.title, 1), *part.blocks]
    for block in blocks:
        _add(word, block)
    word.save(dated := io.BytesIO())
    source = zipfile.ZipFile(dated)
    with written_whole(path) as draft, zipfile.ZipFile(draft, "w") as undated:
        for name in source.namelist():
            undated.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)


def _blank() -> Any:
    word = docx.Document()
    page = word.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    word.core_properties.author = word.core_properties.comments = ""
    for name in ("Title", "Heading 1", "Heading 2", "Heading 3", "Caption"):
        word.styles[name].font.color.rgb = RGBColor(0, 0, 0)
    word.styles["macro"].font.size = Pt(8)
    word.styles["Caption"].paragraph_format.space_before = Pt(10)
    cell = word.styles.add_style("Table Text", word.styles["Normal"].type)
    cell.base_style, cell.font.size = word.styles["Normal"], Pt(9)
    cell.paragraph_format.space_before = cell.paragraph_format.space_after = Pt(1)
    return word


def _add(word: Any, block: Block) -> None:
    match block:
        case Heading(text, level):
            word.add_heading(_clean(text), level)
        case Paragraph(text, "prompt"):
            run = word.add_paragraph().add_run(f"[Authors: {_clean(text)}]")
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
        case Paragraph(text, style):
            word.add_paragraph(_clean(text), "macro" if style == "printed" else None)
        case Bullets(items):
            for item in items:
                word.add_paragraph(_clean(item), "List Bullet")
        case Facts(pairs):
            _add_table(word, [list(pair) for pair in pairs.items()], has_header=False)
        case Table(cells=cells):
            _add_caption(word, "Table", block).paragraph_format.keep_with_next = True
            _add_table(word, [list(cells.columns), *cells.to_numpy().tolist()], has_header=True)
        case Picture():
            holder = word.add_paragraph()
            holder.paragraph_format.keep_with_next = True
            image = holder.add_run().add_picture(str(block.png), _TEXT_WIDTH)
            if (shrink := _MOST_HEIGHT / image.height) < 1:
                image.width, image.height = int(shrink * image.width), _MOST_HEIGHT
            image._inline.docPr.set("descr", _clean(block.title))
            _add_caption(word, "Figure", block)


def _add_caption(word: Any, kind: str, block: Captioned) -> Any:
    """A caption's number is a field, so Word renumbers the rest when an author drops one."""
    caption = word.add_paragraph(f"{kind} {block.series}", "Caption")
    field = OxmlElement("w:fldSimple", {qn("w:instr"): f"SEQ {kind}{block.series} \\* ARABIC"})
    number = caption.add_run(str(block.number))._r
    number.addprevious(field)
    field.append(number)
    caption.add_run(f". {_clean(block.heading)} ")
    caption.add_run(_clean(block.caption)).bold = False
    return caption


def _add_table(word: Any, rows: list[list[str]], has_header: bool) -> None:
    table = word.add_table(0, len(rows[0]), "Table Grid")
    table.autofit = False
    for column, share in zip(table.columns, _widths(rows), strict=True):
        column.width = int(_TEXT_WIDTH * share)
    style = word.styles["Table Text"].style_id
    for at, texts in enumerate(rows):
        row = table.add_row()
        is_header = has_header and not at
        marks = ["w:cantSplit", "w:tblHeader"] if is_header else ["w:cantSplit"]
        row._tr.get_or_add_trPr().extend(map(OxmlElement, marks))
        for cell, text in zip(row.cells, texts, strict=True):
            paragraph = cell.paragraphs[0]
            # By its id: looking a style up by its name is most of the time of a long table.
            paragraph._p.style = style
            paragraph.add_run(_clean(text)).bold = is_header or None
    word.add_paragraph(style="Table Text")


def _widths(rows: list[list[str]]) -> np.ndarray:
    """Shares of the page. Each column has room for its longest word, and then for whole cells."""
    columns = list(zip(*rows, strict=True))
    words = np.array([max(map(len, " ".join(each).split()), default=0) for each in columns])
    cells = np.array([max(map(len, each)) for each in columns])
    least, wanted = np.minimum(words, 20) + 3, np.minimum(cells, 36) + 3
    spare = np.clip((_LETTERS - least.sum()) / max((wanted - least).sum(), 1), 0, 1)
    widths = least + spare * (wanted - least)
    return widths / widths.sum()


def _clean(text: str) -> str:
    return _NOT_XML.sub(" ", text)
