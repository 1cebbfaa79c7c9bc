"""The printable scale and colour card. Positions are millimetres from its top left corner."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from cutis.arrays import Array
from cutis.errors import UsageError
from cutis.files import replacing

WIDTH_MM, HEIGHT_MM = 72.0, 54.0
CENTRE_MM = (WIDTH_MM / 2, HEIGHT_MM / 2)
WINDOW_RADIUS_MM = 16.0
DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
MARKER_MM = 12.0
MARKERS = {20: (3.0, 3.0), 21: (57.0, 3.0), 22: (57.0, 39.0), 23: (3.0, 39.0)}
PATCH_MM = 7.0
GREY_PATCHES = {(5.5, 19.0): 170, (5.5, 28.0): 110, (59.5, 19.0): 110, (59.5, 28.0): 170}
PX_PER_MM = 24
_PAGE_MM = (210, 279)  # fits both A4 and US Letter
_INSTRUCTIONS = (
    "Print at 100% (actual size), on matt white paper, in black ink only.\n"
    f"Check with a ruler that the card is {WIDTH_MM:g} mm wide.\n"
    "Cut out the card, and the circle if you can.\n"
    "Lay it flat on the skin with the lesion in the circle, or right beside the card.\n"
    "Keep the four black squares in the photo, and hold the camera straight above."
)


def square(corner: tuple[float, float], side: float) -> Array:
    """Corners clockwise from the top left, as ArUco orders them."""
    return np.asarray(corner + side * np.array([[0, 0], [1, 0], [1, 1], [0, 1]]))


def draw_card() -> Image.Image:
    """The card alone, in grey levels, at `PX_PER_MM`."""
    card = Image.new("L", (_px(WIDTH_MM), _px(HEIGHT_MM)), 255)
    for marker, (x, y) in MARKERS.items():
        card.paste(Image.fromarray(DICTIONARY.generateImageMarker(marker, _px(MARKER_MM))), (_px(x), _px(y)))
    for (x, y), grey in GREY_PATCHES.items():
        card.paste(grey, (_px(x), _px(y), _px(x + PATCH_MM), _px(y + PATCH_MM)))
    pen = ImageDraw.Draw(card)
    pen.rectangle((0, 0, card.width - 1, card.height - 1), outline=170, width=3)
    pen.circle((card.width / 2, card.height / 2), _px(WINDOW_RADIUS_MM), outline=170, width=3)
    pen.text(
        (card.width / 2, _px(50)), f"{WIDTH_MM:g} x {HEIGHT_MM:g} mm", 0, ImageFont.load_default(_px(2.2)), anchor="ms"
    )
    pen.text((card.width / 2, _px(6.5)), "Cutis", 0, ImageFont.load_default(_px(3.5)), anchor="ms")
    return card


def save_card(path: Path) -> None:
    """A PDF page with instructions, or a PNG of the card alone that states its resolution."""
    if path.suffix.lower() not in (".pdf", ".png"):
        raise UsageError(f"{path}: the card is written as .pdf or .png.")
    image = draw_card()
    if path.suffix.lower() == ".pdf":
        page = Image.new("L", (_px(_PAGE_MM[0]), _px(_PAGE_MM[1])), 255)
        ImageDraw.Draw(page).text((_px(25), _px(25)), _INSTRUCTIONS, 0, ImageFont.load_default(_px(4)), spacing=_px(2))
        page.paste(image, (_px(25), _px(70)))
        image = page
    with replacing(path) as temporary:
        image.save(temporary, dpi=(PX_PER_MM * 25.4,) * 2, quality=95)


def _px(mm: float) -> int:
    return round(mm * PX_PER_MM)
