"""Find the card in a photo: it gives the scale, the perspective and the colour of the light."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cutis.arrays import Array, Mask, Pixels
from cutis.photo import card
from cutis.photo.box import Box
from cutis.photo.colour import rebalance, to_linear
from cutis.photo.model import Photo

_SEARCH_PX = 1024
_WORST_FIT_MM = 0.5
_LEAST_FORESHORTENING = 0.7  # about 45° of tilt
_FURTHEST_MM = 65.0


@dataclass(frozen=True, eq=False)
class FoundCard:
    to_mm: Array
    """The homography from photo pixels to the card's millimetres."""
    flaw: str
    """Why the card gives no scale, if it does not."""
    gains: Array
    skin_colour: Array
    window_is_cut: bool

    @property
    def window_centre(self) -> tuple[float, float] | None:
        x, y = project(np.linalg.inv(self.to_mm), np.array([card.CENTRE_MM]))[0]
        return (x, y) if self.window_is_cut else None

    @property
    def even_scale(self) -> Array:
        """The card's own scale for the whole photo. Its tilt says nothing of skin further off."""
        corners = project(np.linalg.inv(self.to_mm), card.square(card.CENTRE_MM, 1.0))
        scale = 1 / np.linalg.norm(corners[[1, 3]] - corners[0], ord=2)
        return np.diag([scale, scale, 1])

    def flaw_at(self, polygon: Array) -> str:
        """Why the card cannot measure this outline, if it cannot."""
        distances = np.hypot(*(project(self.to_mm, polygon) - card.CENTRE_MM).T)
        if self.flaw or distances.mean() > _FURTHEST_MM:
            return self.flaw or "The card is too far from the lesion to give its size."
        hidden = self._covers(project(self.to_mm, polygon), margin_mm=1.5).mean() > 0.05
        return "The card may hide a part of the lesion, so its size is not given." if hidden else ""

    def corrected(self, photo: Photo) -> Photo:
        """The photo under neutral light, with the card painted over so that it draws no attention."""

        def retouch(pixels: Pixels, box: Box) -> Pixels:
            paper = self.paper(box, pixels.shape).astype(np.uint8)
            cv2.copyTo(np.full_like(pixels, self.skin_colour), paper, pixels)
            return rebalance(pixels, self.gains)

        return replace(photo, retouch=retouch)

    def _covers(self, points_mm: Array, margin_mm: float) -> Mask:
        offsets = np.abs(points_mm - card.CENTRE_MM)
        on_card = (offsets < np.add(card.CENTRE_MM, margin_mm)).all(axis=1)
        in_window = np.hypot(*offsets.T) < card.WINDOW_RADIUS_MM - margin_mm
        return np.asarray(on_card & ~(in_window & self.window_is_cut))

    def paper(self, box: Box, shape: tuple[int, ...]) -> Mask:
        """Where the card lies, in a view of `box` that has this shape."""
        steps = np.linspace(-2, 2, 400)  # the plan reaches well past the card
        plan = np.stack(np.meshgrid(*(c * (1 + steps) for c in card.CENTRE_MM)), axis=-1)
        covered = self._covers(plan.reshape(-1, 2), margin_mm=1.0).reshape(400, 400).astype(np.uint8)
        from_view = [[box.width / shape[1], 0, box.left], [0, box.height / shape[0], box.top], [0, 0, 1]]
        scale = 399 / (4 * np.array(card.CENTRE_MM))
        to_plan = [[scale[0], 0, 399 / 4], [0, scale[1], 399 / 4], [0, 0, 1]]
        matrix = np.array(to_plan) @ self.to_mm @ from_view
        return cv2.warpPerspective(covered, matrix, (shape[1], shape[0]), flags=cv2.WARP_INVERSE_MAP) > 0


def project(homography: Array, points: Array) -> Array:
    return cv2.perspectiveTransform(points.astype(float)[None], homography)[0]


def find_card(photo: Photo) -> FoundCard | None:
    # The largest view that an already decoded JPEG gives without resampling.
    longest = next((e for e in (photo.frame.extent // f for f in (1, 2, 4, 8)) if e <= 1.25 * _SEARCH_PX), _SEARCH_PX)
    pixels = photo.view(longest=longest)
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    settings.adaptiveThreshWinSizeMin = settings.adaptiveThreshWinSizeMax = 23
    settings.adaptiveThreshConstant = 12
    corners, ids, _ = cv2.aruco.ArucoDetector(card.DICTIONARY, settings).detectMarkers(pixels[..., 1].copy())
    seen = {int(i): c[0] + 0.5 for i, c in zip(np.ravel(ids), corners, strict=False) if i in card.MARKERS}
    if len(seen) < 2:  # skin texture can pass for one marker
        return None
    in_view = np.vstack(list(seen.values()))
    on_card = np.vstack([card.square(card.MARKERS[marker], card.MARKER_MM) for marker in seen])
    view_to_mm, _ = cv2.findHomography(in_view, on_card)
    if view_to_mm is None:
        return None

    def colour_at(points_mm: Array) -> Array | None:
        x, y = np.floor(project(np.linalg.inv(view_to_mm), points_mm)).astype(int).T
        shown = (x >= 0) & (x < pixels.shape[1]) & (y >= 0) & (y < pixels.shape[0])
        return np.median(pixels[y[shown], x[shown]], axis=0) if shown.any() else None

    ring = np.c_[np.cos(np.arange(200)), np.sin(np.arange(200))]
    paper = colour_at(card.CENTRE_MM + ring * (card.WINDOW_RADIUS_MM + 2))
    window = colour_at(card.CENTRE_MM + ring * (card.WINDOW_RADIUS_MM - 2.5))
    around = colour_at(card.CENTRE_MM + ring * 50)
    is_cut = paper is not None and window is not None and bool(np.abs(paper - window).max() > 15)
    skin = window if is_cut or around is None else around
    greys = [colour_at(corner + (ring * 0.3 + 0.5) * card.PATCH_MM) for corner in card.GREY_PATCHES]
    return FoundCard(
        to_mm=view_to_mm @ np.diag([pixels.shape[1] / photo.width, pixels.shape[0] / photo.height, 1]),
        flaw=_flaw(len(seen), view_to_mm, in_view, on_card),
        gains=_neutralising_gains([grey for grey in greys if grey is not None]),
        skin_colour=np.full(3, 128) if skin is None else skin,
        window_is_cut=is_cut,
    )


def _flaw(markers: int, to_mm: Array, in_view: Array, on_card: Array) -> str:
    if markers < 3:
        return "Too little of the card shows to give a scale; keep its four black squares in view."
    if np.sqrt(((project(to_mm, in_view) - on_card) ** 2).sum(axis=1).mean()) > _WORST_FIT_MM:
        return "The card is bent or blurred, so it gives no scale; lay it flat."
    centre, *steps = project(np.linalg.inv(to_mm), card.CENTRE_MM + np.array([[0, 0], [1, 0], [0, 1]]))
    widest, narrowest = np.linalg.svd(np.array(steps) - centre, compute_uv=False)
    if narrowest < _LEAST_FORESHORTENING * widest:
        return "The card is seen too much from the side to give a scale; hold the camera straight above."
    return ""


def _neutralising_gains(greys: list[Array]) -> Array:
    """Brightness is left alone, since printers disagree on how dark a grey is."""
    usable = [to_linear(grey.astype(np.uint8)) for grey in greys if grey.min() > 20 and grey.max() < 250]
    if not usable:
        return np.ones(3)
    light = np.median([grey / (grey @ (0.2126, 0.7152, 0.0722)) for grey in usable], axis=0)
    return np.asarray(1 / light)
