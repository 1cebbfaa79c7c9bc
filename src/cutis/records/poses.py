"""The fixed poses of a round, and their places on the body map."""

from typing import NamedTuple


class Pose(NamedTuple):
    title: str
    advice: str
    box: tuple[int, int, int, int]
    """Left, top, width and height on a map of 240 × 260: the front on the left, the back on the right."""


_ARM, _LEG = "Hold the arm out straight, from shoulder to wrist.", "Stand upright; take it from hip to ankle."
POSES = {
    "face": Pose("Face and neck", "Look straight ahead, with hair and glasses out of the way.", (44, 4, 32, 40)),
    "chest": Pose("Chest", "Arms at the sides; from the collarbones to the ribs.", (36, 46, 48, 42)),
    "belly": Pose("Belly", "Stand upright; from the ribs to the hips.", (36, 90, 48, 42)),
    "upper-back": Pose("Upper back", "Arms at the sides; from the neck to the ribs.", (156, 46, 48, 42)),
    "lower-back": Pose("Lower back", "Stand upright; from the ribs to the hips.", (156, 90, 48, 42)),
    "nape": Pose("Back of the neck", "Lift the hair; include the ears.", (164, 4, 32, 40)),
    "right-arm-inner": Pose("Right arm, inner side", _ARM, (10, 48, 24, 96)),
    "left-arm-inner": Pose("Left arm, inner side", _ARM, (86, 48, 24, 96)),
    "left-arm-outer": Pose("Left arm, outer side", _ARM, (130, 48, 24, 96)),
    "right-arm-outer": Pose("Right arm, outer side", _ARM, (206, 48, 24, 96)),
    "right-leg-front": Pose("Right leg, front", _LEG, (35, 134, 24, 110)),
    "left-leg-front": Pose("Left leg, front", _LEG, (61, 134, 24, 110)),
    "left-leg-back": Pose("Left leg, back", _LEG, (155, 134, 24, 110)),
    "right-leg-back": Pose("Right leg, back", _LEG, (181, 134, 24, 110)),
}
NEVER_POSED = ("scalp", "armpits and flanks", "buttocks and genitals", "hands", "feet and soles", "nails", "mouth")
