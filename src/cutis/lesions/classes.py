"""The lesion classes, their other spellings, and which of them need a doctor."""

from collections.abc import Collection, Mapping

from cutis.tables.values import word_key

_SPELLINGS = {
    "melanoma": "mel malignant_melanoma melanoma_in_situ",
    "basal_cell_carcinoma": "bcc",
    "squamous_cell_carcinoma": "scc",
    "intraepithelial_carcinoma": "iec bowen bowens bowen's_disease bowens_disease",
    "actinic_keratosis": "ak ack solar_keratosis",
    "actinic_keratosis_or_iec": "akiec",
    "malignant": "",
    "nevus": "naevus nevi naevi nv nev mole ml melanocytic_nevus melanocytic_naevus",
    "seborrhoeic_keratosis": "seborrheic_keratosis sk sek",
    "benign_keratosis": "bkl",
    "dermatofibroma": "df",
    "haemangioma": "hemangioma angioma",
    "vascular_lesion": "vasc",
    "pyogenic_granuloma": "pyo",
    "benign": "",
}
_STANDARD = {word: name for name, words in _SPELLINGS.items() for word in [name, *words.split()]}
MALIGNANT = tuple(_SPELLINGS)[:7]
"""Malignant or premalignant."""
CONFIRMABLE = tuple(
    name
    for name in _SPELLINGS
    if name not in ("malignant", "benign", "actinic_keratosis_or_iec", "benign_keratosis", "vascular_lesion")
)
"""The ten that a clinician would name."""
_WIDER = {
    "seborrhoeic_keratosis": "benign_keratosis",
    "actinic_keratosis": "actinic_keratosis_or_iec",
    "intraepithelial_carcinoma": "actinic_keratosis_or_iec",
    "haemangioma": "vascular_lesion",
    "pyogenic_granuloma": "vascular_lesion",
}


def standard_name(label: str) -> str | None:
    return _STANDARD.get(word_key(label))


def is_malignant(label: str) -> bool:
    return standard_name(label) in MALIGNANT


def can_refer(classes: Collection[str]) -> bool:
    """Only if every class is known: an unknown one might be a cancer under another name."""
    known = all(standard_name(name) for name in classes)
    return known and len({is_malignant(name) for name in classes}) == 2


def p_malignant(probabilities: Mapping[str, float]) -> float:
    return sum(p for name, p in probabilities.items() if is_malignant(name))


def as_known_to(classes: Collection[str], label: str) -> str:
    """A label in a model's own words: its spelling, or the wider class that it has instead."""
    if label in classes:
        return label
    own = {standard_name(name) or word_key(name): name for name in classes}
    name = standard_name(label) or word_key(label)
    return own.get(name) or own.get(_WIDER.get(name, "")) or label


def merged(labels: Collection[str]) -> dict[str, str]:
    """Where one source has a wider class and another its part, both become the wider class."""
    wider = [label for label in labels if standard_name(label) in _WIDER.values()]
    return {label: as_known_to(wider, label) for label in labels}
