"""The 34 findings and six diseases of the UCI Dermatology table, and their other spellings."""

from functools import lru_cache

from cutis.tables.reader import column_key
from cutis.tables.values import as_grade, as_number, as_yes_no, is_unknown

# In the order of the published file.
_SPELLINGS = {
    "erythema": "redness",
    "scaling": "scale scaliness desquamation",
    "definite_borders": "well_defined_borders defined_borders sharp_borders",
    "itching": "itch itchiness pruritus",
    "koebner_phenomenon": "koebner köbner köbner_phenomenon",
    "polygonal_papules": "",
    "follicular_papules": "",
    "oral_mucosal_involvement": "oral_mucosa oral_mucosal oral",
    "knee_and_elbow_involvement": "elbow_knee knees_elbows elbows_knees",
    "scalp_involvement": "",
    "family_history": "family_hx",
    "melanin_incontinence": "pigment_incontinence pigmentary_incontinence",
    "eosinophils_in_the_infiltrate": "eosinophils eosinophilic_infiltrate",
    "pnl_infiltrate": "pmn_infiltrate neutrophil_infiltrate neutrophilic_infiltrate polymorphonuclear_infiltrate",
    "fibrosis_of_the_papillary_dermis": "papillary_dermal_fibrosis papillary_dermis_fibrosis",
    "exocytosis": "",
    "acanthosis": "",
    "hyperkeratosis": "",
    "parakeratosis": "",
    "clubbing_of_the_rete_ridges": "rete_ridge_clubbing clubbed_rete_ridges",
    "elongation_of_the_rete_ridges": "rete_ridge_elongation elongated_rete_ridges",
    "thinning_of_the_suprapapillary_epidermis": "suprapapillary_thinning",
    "spongiform_pustule": "",
    "munro_microabscess": "munro_microabscesses munros_microabscesses munro_abscess",
    "focal_hypergranulosis": "",
    "disappearance_of_the_granular_layer": "loss_of_granular_layer absent_granular_layer",
    "vacuolisation_and_damage_of_basal_layer": "basal_layer_vacuolisation basal_vacuolisation",
    "spongiosis": "",
    "saw_tooth_appearance_of_retes": "saw_tooth_retes saw_tooth_rete_ridges saw_tooth_appearance_of_rete_ridges",
    "follicular_horn_plug": "",
    "perifollicular_parakeratosis": "",
    "inflammatory_mononuclear_infiltrate": "inflammatory_monoluclear_inflitrate mononuclear_infiltrate",
    "band_like_infiltrate": "",
    "age": "age_years age_in_years age_yrs age_linear",
}
FINDINGS = tuple(_SPELLINGS)
CLINICAL = (*FINDINGS[:11], "age")
"""Those that need no biopsy."""
_DISEASES = {
    "psoriasis": "",
    "seborrhoeic_dermatitis": "seborrheic_dermatitis seboreic_dermatitis",
    "lichen_planus": "",
    "pityriasis_rosea": "",
    "chronic_dermatitis": "cronic_dermatitis",
    "pityriasis_rubra_pilaris": "prp",
}
DISEASES = tuple(_DISEASES)
"""In the order of their class numbers, 1 to 6."""
_FILLERS = {"of", "the", "in", "and", "involvement", "grade", "0", "1", "3", "or", "to"}
_OLDEST = 125


def _key(name: str) -> str:
    return "".join(word for word in column_key(name).split("_") if word not in _FILLERS).replace("z", "s")


def _within_one_slip(key: str) -> set[str]:
    """Two spellings that share one of these are a letter apart. "Hypo" and "hyper" are two."""
    return {key, *(key[:at] + key[at + 1 :] for at in range(len(key) if len(key) > 5 else 0))}


_BY_KEY = {
    near: finding
    for finding, others in _SPELLINGS.items()
    for name in [finding, *others.split()]
    for near in _within_one_slip(_key(name))
}
_BY_LABEL = {
    word: disease
    for number, (disease, others) in enumerate(_DISEASES.items(), 1)
    for word in [disease, *others.split(), str(number), f"{number}_0"]
}


def finding_named(heading: str) -> str | None:
    found = {_BY_KEY[near] for near in _within_one_slip(_key(heading[:100])) if near in _BY_KEY}
    return found.pop() if len(found) == 1 else None


def disease_named(label: str) -> str:
    """A disease's own name for its number or another spelling; any other label as it is."""
    return _BY_LABEL.get(column_key(label), label)


@lru_cache(maxsize=4096)
def read_value(finding: str, text: str) -> float | None:
    """None if unknown. Raises `ValueError` with the cause."""
    if is_unknown(text):
        return None
    if finding == "age":
        if not 0 <= (age := as_number(text) or 0.0) <= _OLDEST:
            raise ValueError(f'"{text}" is not an age from 0 to {_OLDEST}')
        return age
    if finding == "family_history":
        return float(bool(as_yes_no({"absent": "no", "none": "no", "present": "yes"}.get(column_key(text), text))))
    return as_grade(text)


def in_words(finding: str, value: float | None = None) -> str:
    name = finding.replace("_", " ").replace("pnl", "PNL").replace("koeb", "Koeb").replace("munro", "Munro")
    if value is None:
        return name
    if finding not in FINDINGS[:-1]:
        return f"{name} {value:g}"
    words = ("no", "yes") if finding == "family_history" else ("absent", "mild", "moderate", "severe")
    return f"{name}: {words[int(value)]}"
