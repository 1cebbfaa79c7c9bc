"""Follow numbered moles through a series of photos, so that slow growth shows against the first."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Generic, TypeVar

import numpy as np

from cutis.moles.comparison import Pair, Source, Status, compare_moles, surveyed
from cutis.moles.survey import Mole, Survey

Name = TypeVar("Name", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Earlier(Generic[Name]):
    """A photo to compare with, and where the numbered moles are in it."""

    name: Name
    survey: Survey
    places: Mapping[int, tuple[float, float]]

    def number_of(self, mole: Mole | None) -> int | None:
        if mole is None or not self.places:
            return None
        distances = np.linalg.norm(np.array(list(self.places.values())) - (mole.x, mole.y), axis=1)
        return list(self.places)[distances.argmin()] if distances.min() < 0.6 * mole.diameter_px + 2 else None


@dataclass(eq=False)
class Sighting(Generic[Name]):
    number: int | None
    """None for a mole that no earlier photo has a number for."""
    mole: Mole | None
    """None where this photo lacks it."""
    verdicts: dict[Name, Pair] = field(default_factory=dict)
    """Against each earlier photo that aligned, oldest first."""

    def finding(self, passed_over: Collection[Name] = ()) -> tuple[Name, Pair] | None:
        """The verdict that deserves a second look, and the photo that it is against."""
        verdicts = [(name, pair) for name, pair in self.verdicts.items() if name not in passed_over]
        wanted = "gone" if self.mole is None else "new" if self.number is None else ""
        return next(((name, pair) for name, pair in verdicts if pair.status in ("changed", wanted)), None)

    def confirms(self, name: Name, status: Status, beyond_error: Collection[str] = ()) -> bool | None:
        """Whether this photo repeats a finding against the same earlier one; None if it cannot tell."""
        pair = self.verdicts.get(name)
        if pair is None or pair.status == "unseen":
            return None
        return pair.status == status and (not pair.change or bool(set(pair.change.beyond_error) & set(beyond_error)))


def sightings(survey: Survey, earlier: Sequence[Earlier[Name]]) -> list[Sighting[Name]] | None:
    """Each mole of this photo and of the `earlier` ones, which come oldest first. None if none aligns."""
    found = [Sighting[Name](None, mole) for mole in survey.moles]
    comparisons = [(one, comparison) for one in earlier if (comparison := compare_moles(one.survey, survey)).aligned]
    if earlier and not comparisons:
        return None
    known: dict[int, Sighting[Name]] = {}
    # The latest photo knows best which mole is which, and a mole that is seen outranks one that is missed.
    pairs = [(one, pair) for one, comparison in reversed(comparisons) for pair in comparison.moles]
    for one, pair in sorted(pairs, key=lambda both: both[1].after is None):
        number = one.number_of(pair.before)
        sighting = found[pair.after.number - 1] if pair.after and pair.after.number else known.get(number or 0)
        if sighting is None and number is not None:
            found.append(sighting := Sighting(None, pair.after))
        if sighting is not None:
            if number is not None and number not in known and sighting.number is None:
                sighting.number, known[number] = number, sighting
            if number in (None, sighting.number) and (pair.after or not sighting.mole):
                sighting.verdicts[one.name] = pair
    for sighting in found:
        sighting.verdicts = {one.name: sighting.verdicts[one.name] for one in earlier if one.name in sighting.verdicts}
    return found


@dataclass(frozen=True)
class Finding:
    number: int
    photo: int
    against: int
    """Both count from 0 along the series."""
    pair: Pair
    confirmed: bool
    """Whether the photo before this one showed the same."""


@dataclass(frozen=True)
class Round:
    survey: Survey = field(repr=False)
    aligned: bool
    moles: dict[int, Mole]
    """By a number that stays the same along the series."""
    findings: tuple[Finding, ...] = ()


def follow_moles(photos: Iterable[Source]) -> Iterator[Round]:
    """Compare each photo with the first and the last before it. Memory holds three or four photos."""
    numbers, kept, waiting = count(1), dict[int, Earlier[int]](), dict[int, Finding]()
    for index, photo in enumerate(photos):
        survey = surveyed(photo)
        seen = None if survey.reason else sightings(survey, list(kept.values()))
        if seen is None:
            yield Round(survey, False, {})
            continue
        moles, findings = {}, []
        for sighting in seen:
            number, before = sighting.number or next(numbers), waiting.get(sighting.number or 0)
            if sighting.mole:
                moles[number] = sighting.mole
            changed = before.pair.change.beyond_error if before and before.pair.change else ()
            if before and sighting.confirms(before.against, before.pair.status, changed):
                findings.append(Finding(number, index, before.against, sighting.verdicts[before.against], True))
            elif finding := sighting.finding():
                findings.append(Finding(number, index, *finding, False))
        waiting = {finding.number: finding for finding in findings}
        needed = {min(kept, default=index), *(finding.against for finding in findings if not finding.confirmed)}
        kept = {name: one for name, one in kept.items() if name in needed}
        kept[index] = Earlier(index, survey, {number: (mole.x, mole.y) for number, mole in moles.items()})
        yield Round(survey, True, moles, tuple(findings))
