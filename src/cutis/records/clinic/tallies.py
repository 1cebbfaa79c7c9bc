"""The raters' paintings of one photo as pixel counts, which are kept beside its previews and go with them."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from cutis import __version__
from cutis.records import storage
from cutis.records.clinic.layers import Layers
from cutis.records.models import HandView, Painting


class Tally(NamedTuple):
    """Item `n` of a count is the pixels that exactly `n` raters marked, so one tally serves any consensus."""

    skin: list[int]
    model: list[int]
    raters: dict[UUID, list[int]]
    areas: dict[UUID, dict[str, float]]
    """By rater, the affected percentage of each."""


def finished(paintings: QuerySet[Painting]) -> dict[UUID, dict[UUID, str]]:
    """Strokes by view, then by rater. They stay JSON text, since a tally that is kept needs only their digest."""
    found: dict[UUID, dict[UUID, str]] = {}
    done = paintings.filter(done=True).order_by("rating__rater")
    for view, rater, strokes in done.values_list("view", "rating__rater", Cast("strokes", TextField())):
        found.setdefault(view, {})[rater] = strokes
    return found


def tally_of(view: HandView, paintings: Mapping[UUID, str]) -> Tally:
    """The key holds all that the counts depend on, so a kept tally is never stale."""
    photo, strokes = view.photo, list(paintings.values())
    key = hashlib.sha256(" ".join([__version__, str((photo.width, photo.height)), view.layers, *strokes]).encode())
    kept = storage.preview(photo.file, f"{key.hexdigest()[:32]}.json", lambda: _counted(view, strokes))
    (skin, model, *raters), areas = json.loads(kept)
    return Tally(skin, model, dict(zip(paintings, raters, strict=True)), dict(zip(paintings, areas, strict=True)))


def tally_ahead(view: HandView) -> None:
    """So that a study's pages find it done."""
    if view.layers and (paintings := finished(view.paintings.all())):
        tally_of(view, paintings[view.pk])


def _counted(view: HandView, paintings: Sequence[str]) -> bytes:
    layers = Layers.of(view)
    masks = [layers.marked_by(json.loads(strokes)) for strokes in paintings]
    votes = np.asarray(np.sum(masks, axis=0, dtype=np.uint16))
    counts = [np.bincount(votes[mask], minlength=len(masks) + 1) for mask in (layers.skin, layers.model, *masks)]
    return json.dumps([np.array(counts).tolist(), [layers.by_area(mask) for mask in masks]]).encode()
