"""What is known of a lesion besides its photo: age, site and symptoms."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self

from cutis.errors import InputError
from cutis.tables.reader import column_key
from cutis.tables.values import as_number, as_yes_no, is_unknown

# The first entry with a matching word wins, so "palm of hand" is a palm and "back of hand" a hand.
_SITES = {
    "nail": "nail fingernail toenail thumbnail subungual nailbed",
    "palm or sole": "palm palmar sole plantar heel acral fingertip",
    "mucosa": "mucosa mucosal mouth oral tongue gum genital genitalia vulva penis anus anal conjunctiva",
    "wound": "wound ulcer",
    "rash": "rash",
    "hand": "hand finger thumb wrist",
    "foot": "foot feet toe ankle",
    "arm": "arm forearm elbow upper_extremity upper_limb",
    "leg": "leg thigh knee calf shin lower_extremity lower_limb",
    "face": "face nose ear lip cheek forehead chin temple eyelid eyebrow jaw",
    "head or neck": "head scalp neck",
    "trunk": "trunk torso back chest abdomen belly stomach shoulder breast flank hip buttock groin armpit axilla",
}
OUTSIDE_SITES = tuple(_SITES)[:5]
SITES = tuple(_SITES)[5:]
_SYMPTOMS = {
    "itch": "itch itches itchy itching",
    "grew": "grew grown growing growth",
    "hurt": "hurt hurts pain painful",
    "changed": "changed change changes changing",
    "bleed": "bleed bleeds bleeding bled",
    "elevation": "elevation elevated raised",
    "not_healing": "not_healing non_healing nonhealing unhealed failure_to_heal fails_to_heal does_not_heal wont_heal",
}
SYMPTOMS = tuple(_SYMPTOMS)
RED_FLAGS = {"changed": "changed", "grew": "grown", "bleed": "bled", "not_healing": "failed to heal"}
_COLUMNS = {
    "age": "age age_approx age_years age_in_years",
    "site": "site body_site region location localization anatom_site_general anatom_site_general_challenge",
    "wound": "wound",
    "rash": "rash",
} | _SYMPTOMS
FACT_OF_COLUMN = {column: fact for fact, columns in _COLUMNS.items() for column in columns.split()}
_SYMPTOM_WORDS = re.compile(r"(^|_)(chang|gr[eo]w|bleed|bled|(un)?heal(ed|s|ing)?(_|$)|symptom)")


def check_columns(columns: Collection[str], table: str) -> None:
    """Refuse a table whose red flags would be passed over in silence."""
    if doubtful := [name for name in columns if name not in FACT_OF_COLUMN and _SYMPTOM_WORDS.search(name)]:
        raise InputError(
            f'{table}: column "{doubtful[0]}" seems to hold a symptom. '
            f"Give each its own yes-or-no column, named one of {', '.join(SYMPTOMS)}."
        )
    if not any(name in FACT_OF_COLUMN for name in columns):
        raise InputError(f"{table}: no column holds an age, a site or a symptom, such as `changed` or `bleed`.")


@dataclass(frozen=True)
class History:
    """Anything may be left out, and what is left out is unknown, never absent."""

    age: float | None = None
    site: str | None = None
    """A body site in ordinary words, such as "left forearm"; also "wound" or "rash"."""
    symptoms: Mapping[str, bool] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.age is not None and not 0 <= self.age <= 125:
            raise InputError(f"age {self.age:g} is not between 0 and 125")
        if unknown := self.symptoms.keys() - set(SYMPTOMS):
            raise InputError(f'symptom "{min(unknown)}" is not one of {", ".join(SYMPTOMS)}')
        if self.site and not self.region:
            raise InputError(f'site "{self.site}" is not known; use one of {", ".join(_SITES)}')

    @classmethod
    def from_columns(cls, columns: Mapping[str, str], origin: str = "History") -> Self:
        """Read the columns that it knows from a table's row. An error names `origin` and the cause."""
        age, site, answers = None, None, dict[str, bool]()
        for column, text in columns.items():
            try:
                if (fact := FACT_OF_COLUMN.get(column)) is None or is_unknown(text):
                    continue
                if fact == "age":
                    age = as_number(text)
                elif fact == "site":
                    site = f"{site} {text}" if site else text
                else:
                    answers[fact] = bool(as_yes_no(text)) or answers.get(fact, False)
            except ValueError as error:
                raise InputError(f"{origin}, column {column}: {error}.") from None
        conditions = [condition for condition in ("wound", "rash") if answers.pop(condition, False)]
        try:
            return cls(age, conditions[0] if conditions else site, answers)
        except InputError as error:
            raise InputError(f"{origin}: {error}.") from None

    @property
    def region(self) -> str | None:
        words = column_key(self.site or "")
        for region, names in _SITES.items():
            if re.search(rf"(^|_)({'|'.join(names.split())})s?(_|$)", words):
                return region
        return None

    @property
    def red_flags(self) -> list[str]:
        return [phrase for symptom, phrase in RED_FLAGS.items() if self.symptoms.get(symptom)]

    @property
    def red_flag_advice(self) -> str:
        return f"It has {' and '.join(self.red_flags)}, which a doctor should see whatever the photo shows."
