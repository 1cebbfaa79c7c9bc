"""Apply what a page sends to a stored list of strokes. Sending it twice changes nothing."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field

from cutis.arrays import Mask
from cutis.eczema.brush import PAINT, Stroke, painted
from cutis.errors import InputError
from cutis.photo.box import Box

MOST_STROKES, MOST_POINTS = 3000, 200_000
_Share = Annotated[float, Field(ge=-1, le=2)]


class Edit(BaseModel):
    """A stroke; or, with the tool `undo`, the id of one to take back."""

    id: str = Field(min_length=1, max_length=40)
    tool: str = Field(max_length=12)
    radius: float = Field(0.01, gt=0, le=0.25)
    points: list[tuple[_Share, _Share]] = Field([], max_length=4000)


def applied(stored: list[dict[str, Any]], edits: Sequence[Edit], tools: Sequence[str]) -> list[dict[str, Any]]:
    """An undone stroke keeps its id, so that a late copy of it cannot bring it back."""
    strokes = {stroke["id"]: stroke for stroke in stored}
    for edit in edits:
        if edit.tool == "undo":
            strokes[edit.id] = {"id": edit.id, "tool": "undo", "radius": 0, "points": []}
        elif edit.tool not in tools or not edit.points:
            raise InputError(f"A stroke needs points, and one of the tools {', '.join(tools)}.")
        else:
            strokes.setdefault(edit.id, edit.model_dump(mode="json"))
    if len(strokes) > MOST_STROKES or sum(len(stroke["points"]) for stroke in strokes.values()) > MOST_POINTS:
        raise InputError(f"A photo may have {MOST_STROKES:,} strokes, with {MOST_POINTS:,} points in all.")
    return list(strokes.values())


def as_strokes(stored: list[dict[str, Any]]) -> list[Stroke]:
    return [Stroke(**stroke) for stroke in stored if stroke["points"]]


def painted_skin(stored: list[dict[str, Any]], frame: Box, skin: Mask) -> Mask:
    """What a rater's strokes mark of `skin`, which lies over the whole photo."""
    return skin & (painted(as_strokes(stored), PAINT, frame, frame, np.zeros_like(skin)) > 0)
