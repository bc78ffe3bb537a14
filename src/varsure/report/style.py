"""One look for every figure: Okabe and Ito's colour-blind-safe palette, one colour per method."""

import io
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from noto_cjk_sans_jp_regular import FONT_PATH

from varsure.methods.registry import METHODS, method_name

WIDTH = 6.7
"""The width in inches, which is the text width of an A4 page with 2 cm margins."""
NARROW = 3.6
"""The width in inches on a phone."""
GREY = "#777777"
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000")

_CJK = "Noto Sans CJK JP"
_SHEET: dict[Any, Any] = {
    "axes.labelsize": 8.5,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.06,
    "figure.dpi": 170,
    "figure.labelsize": 8.5,
    "figure.titlesize": 9.5,
    # The second has the Chinese, Japanese and Korean that the first lacks.
    "font.family": ["DejaVu Sans", _CJK],
    "font.size": 8,
    "image.interpolation": "nearest",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    # Hinted text is measured narrower than it is drawn in a PDF, and long labels would be cut.
    "text.hinting": "no_hinting",
    "text.parse_math": False,
}


def colour(method: str) -> str:
    return line_of(method)["color"]


def line_of(method: str, marked: bool = False) -> dict[str, Any]:
    """The arguments of `plot` that identify a method."""
    color, linestyle, marker = METHODS[method].look
    return {
        "color": color,
        "linestyle": linestyle,
        "marker": marker if marked else "",
        "label": method_name(method),
    }


def shorten(text: str, limit: int = 30) -> str:
    """Put text on one line and cut it in the middle, as similar names differ at either end."""
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - limit // 2 :]}"


def styled(width: float = WIDTH) -> AbstractContextManager:
    """Build and save figures inside this. It also shuts out the user's matplotlibrc."""
    import matplotlib as mpl
    from matplotlib.font_manager import FontEntry, fontManager

    if not any(font.name == _CJK and font.fname == str(FONT_PATH) for font in fontManager.ttflist):
        # It has one weight, which must also serve for bold.
        fontManager.ttflist += [
            FontEntry(str(FONT_PATH), name=_CJK, weight=w, size="scalable") for w in (400, 700)
        ]
    defaults = {key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"}
    return mpl.rc_context(defaults | _SHEET | {"figure.figsize": (width, 3)})


def png_of(figure: Any) -> bytes:
    """Draw the figure as a PNG, which also fixes its layout."""
    import matplotlib as mpl
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    # One canvas lays it out and draws it, so that each text is measured once.
    canvas = FigureCanvasAgg(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    # With any engine, even "none", each save would draw the figure twice.
    with mpl.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
    canvas.draw()
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    pixels.save(png := io.BytesIO(), "png", compress_level=3, dpi=(figure.dpi, figure.dpi))
    return png.getvalue()


def save(figure: Any, stem: Path, as_pdf: bool = True) -> None:
    """Write a PNG and a PDF with no date, so that the same figure gives the same bytes."""
    stem.with_suffix(".png").write_bytes(png_of(figure))
    if as_pdf:
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
