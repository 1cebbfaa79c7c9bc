"""Every score in a study: the clinician's, and each rater's."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from cutis.eczema.hecsi import Hecsi
from cutis.records.clinic.studies import consented_visits, with_views
from cutis.records.clinic.tallies import Tally, finished, tally_of
from cutis.records.clinic.visits import Grades, score_of
from cutis.records.models import HandView, Painting, Study, Visit

CLINICIAN = "clinician"


@dataclass(frozen=True)
class Scored:
    visit: Visit
    rater: str
    """`clinician`, or a rater's code."""
    score: Hecsi


def rater_codes(study: Study) -> dict[UUID, str]:
    """In the order of joining, so that a code never changes."""
    joined = Study.raters.through.objects.filter(study=study).order_by("pk").values_list("account", flat=True)
    return {account: f"R{number}" for number, account in enumerate(joined, 1)}


@dataclass(frozen=True)
class Work:
    """The visits of those who consent and what raters have finished, read in a fixed number of queries."""

    visits: list[Visit]
    grades: dict[UUID, dict[UUID, Grades]]
    """By visit, then by rater."""
    paintings: dict[UUID, dict[UUID, str]]
    """By view, then by rater."""
    codes: dict[UUID, str]

    @classmethod
    def of(cls, study: Study) -> "Work":
        # Ratings first: a rater who finishes meanwhile must not have grades without their paintings.
        grades: dict[UUID, dict[UUID, Grades]] = {}
        for visit, rater, given in study.ratings.filter(done=True).values_list("visit", "rater", "grades"):
            grades.setdefault(visit, {})[rater] = given
        paintings = finished(Painting.objects.filter(rating__study=study))
        visits = with_views(consented_visits(study)).select_related("person__subject")
        in_order = visits.order_by("person__subject__code", "day", "planned_day")
        return cls(list(in_order), grades, paintings, rater_codes(study))

    def painted_views(self) -> Iterator[tuple[HandView, dict[UUID, str]]]:
        views = (view for visit in self.visits for view in visit.views.all())
        return ((view, self.paintings[view.pk]) for view in views if view.layers and view.pk in self.paintings)

    @cached_property
    def tallies(self) -> dict[UUID, Tally]:
        return {view.pk: tally_of(view, paintings) for view, paintings in self.painted_views()}

    def scores(self) -> Iterator[Scored]:
        """A rater's blank extent comes from their own painting, where they painted every view of the area."""
        for visit in self.visits:
            views, grades = list(visit.views.all()), self.grades.get(visit.pk, {})
            yield Scored(visit, CLINICIAN, score_of(views, visit.grades))
            painted = {view.pk: self.tallies[view.pk].areas for view in views if view.pk in self.tallies}
            for rater in sorted(grades, key=self.codes.__getitem__):
                areas = {view: by_rater[rater] for view, by_rater in painted.items() if rater in by_rater}
                yield Scored(visit, self.codes[rater], score_of(views, grades[rater], areas))
