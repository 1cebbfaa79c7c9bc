"""Draw a spread hand, with patches of eczema."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from cutis.arrays import Mask, Pixels
from cutis.synthetic.lesions import SKIN_TONES, noise

# In millimetres from the middle of a right palm that faces the camera, fingers up: two ends and a radius.
_LIMBS = (
    ((22, 26), (58, -2), 13), ((58, -2), (80, -24), 10),
    ((29, -40), (46, -108), 9), ((8, -44), (12, -120), 9),
    ((-13, -42), (-22, -112), 8.5), ((-32, -34), (-54, -88), 7.5),
    ((0, 40), (0, 200), 29), ((0, -12), (0, 12), 42), ((-22, -28), (20, -32), 19),
)  # fmt: skip
PLACES = {"palm": (0, 0), "finger": (10, -72), "wrist": (0, 75)}


@dataclass(frozen=True, eq=False)
class HandSample:
    pixels: Pixels
    skin: Mask
    eczema: Mask


def draw_hand(
    seed: int = 0,
    size: tuple[int, int] = (600, 720),
    tone: str = "light",
    patches: Sequence[tuple[tuple[int, int], float]] = (),
    backdrop: tuple[int, int, int] = (70, 110, 160),
) -> HandSample:
    """`patches` are places in millimetres, such as those in `PLACES`, each with a radius."""
    rng, px_per_mm = np.random.default_rng(seed), size[1] / 260
    origin = np.array([size[0] * 0.45, size[1] * 0.55])

    def spot(place: tuple[int, int]) -> list[int]:
        return list((origin + np.multiply(place, px_per_mm)).astype(int).tolist())

    shape, sore = np.zeros((2, size[1], size[0]), np.float32)
    for start, end, radius in _LIMBS:
        cv2.line(shape, spot(start), spot(end), 1, round(2 * radius * px_per_mm))
    for place, extent in patches:
        cv2.circle(sore, spot(place), round(extent * px_per_mm), 1, cv2.FILLED)
    cover = np.clip((cv2.GaussianBlur(shape, (0, 0), 2 * px_per_mm) - 0.5) * 3 * px_per_mm + 0.5, 0, 1)
    sore = np.clip(
        (cv2.GaussianBlur(sore, (0, 0), 3 * px_per_mm) + 0.08 * noise(rng, size, 5 * px_per_mm) - 0.3) * 2.5, 0, 1
    )
    rounded = 0.62 + 0.4 * cv2.GaussianBlur(cover, (0, 0), 4 * px_per_mm) + 0.012 * noise(rng, size, px_per_mm)
    inflamed = sore * (1 + 0.35 * noise(rng, size, 2.2 * px_per_mm))
    skin = rounded[..., None] * SKIN_TONES[tone] * (1 - inflamed[..., None] * (0.1, 0.33, 0.28))
    flakes = sore * np.clip(noise(rng, size, 0.8 * px_per_mm) + 0.6 * noise(rng, size, 3 * px_per_mm) - 0.7, 0, 0.7)
    skin += flakes[..., None] * ((240, 215, 200) - skin)
    cloth = (1 + 0.04 * noise(rng, size, 40 * px_per_mm))[..., None] * backdrop
    image = cloth + cover[..., None] * (skin - cloth) + rng.standard_normal((*cover.shape, 1)) * 1.5
    return HandSample(image.clip(0, 255).astype(np.uint8), cover > 0.5, (sore > 0.5) & (cover > 0.5))
