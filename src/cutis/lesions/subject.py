"""What a photo shows, which decides whether and by which model it is classified."""

from dataclasses import dataclass

from cutis.arrays import Array
from cutis.learn import backbone
from cutis.learn.heads import apply_head
from cutis.learn.odds import softmax
from cutis.lesions import bundled


@dataclass(frozen=True)
class Subject:
    not_skin: bool
    outside: bool
    """A nail, palm, sole, mucosa, wound or rash."""
    dermoscopy: float
    """The chance of dermoscopy rather than a close-up."""


def recognise(summary: Array) -> Subject:
    """The model knows few objects, so the further a photo lies from all skin, the less proof is asked."""
    model = bundled.subject()
    chance = dict(zip(model.classes, softmax(apply_head(model.head, summary)).tolist(), strict=True))
    novelty = float(model.novelty(summary[: backbone.WIDTH]))
    outside = chance["outside"] > 0.4
    not_skin = chance["not_skin"] > (0.15 if novelty > 1 else 0.5) or (novelty > 1.35 and not outside)
    return Subject(not_skin, outside, chance["dermoscopy"] / (chance["dermoscopy"] + chance["closeup"] + 1e-12))
