"""An eczema result as bytes, and back."""

from dataclasses import replace

import numpy as np

from cutis.eczema.analysis import EczemaResult
from cutis.eczema.hand import Hand
from cutis.eczema.strokes import main_components
from cutis.learn.model_file import pack, unpack
from cutis.learn.outline import Outline
from cutis.photo.box import Box
from cutis.photo.model import Photo
from cutis.skin.finder import Skin


def frozen(result: EczemaResult) -> bytes:
    """All that the networks computed, so that strokes never run them again."""
    assert result.skin and result.eczema and result.hand
    hand = {"areas": result.hand.areas, "radius": result.hand.radius_px} if result.hand.areas is not None else {}
    fields = {"skin": result.skin.outline.field, "eczema": result.eczema.field, "logits": result.logits}
    patches = main_components(result.skin.patches).astype(np.float16)
    return pack(window=result.skin.outline.window, patches=patches, **fields, **hand)


def thawed(photo: Photo, content: bytes) -> EczemaResult:
    arrays = unpack(content)
    outline = Outline(photo.frame, Box(*arrays["window"].tolist()), arrays["skin"])
    skin = Skin.seen(photo, outline, arrays["patches"].astype(np.float32))
    hand = (
        Hand("", arrays["areas"], float(arrays["radius"])) if "areas" in arrays else Hand("The areas are not marked.")
    )
    return EczemaResult(photo, "ok", "", skin, arrays["logits"], replace(outline, field=arrays["eczema"]), hand)
