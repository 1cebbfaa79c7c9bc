"""What the REST API takes and gives."""

from datetime import date, datetime
from typing import Annotated
from uuid import UUID

from ninja import Field, ModelSchema, Schema

from cutis.records.clinic import visits
from cutis.records.models import Photo, Sighting, Visit

Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]


class PersonIn(Schema):
    name: Text
    born: int | None = None


class PersonOut(PersonIn):
    id: UUID


class PhotoOut(ModelSchema):
    class Meta:
        model = Photo
        fields = "id person kind pose mole taken width height digest state reason result model".split()


class SightingOut(ModelSchema):
    class Meta:
        model = Sighting
        fields = "photo x y diameter_px diameter_mm size size_error corrected".split()


class MoleOut(Schema):
    id: UUID
    person_id: UUID
    number: int
    kind: str
    pose: str
    name: str
    symptoms: list[str]
    removed: bool
    checked: datetime | None


class MoleInFull(MoleOut):
    next_step: str
    why: str
    sightings: list[SightingOut]


class FindingOut(Schema):
    id: UUID
    person_id: UUID
    mole_id: UUID | None
    added: datetime
    kind: str
    state: str
    text: str
    model: str


class StudyIn(Schema):
    name: Text
    arms: list[Text] = Field([])
    schedule: list[int] = Field([0])


class StudyOut(StudyIn):
    id: UUID
    locked: bool


class SubjectIn(Schema):
    code: Text
    arm: Text = ""
    consented: date | None = None


class SubjectOut(SubjectIn):
    person_id: UUID


class VisitIn(Schema):
    day: date
    planned_day: int | None = None


class GradesIn(Schema):
    grades: dict[str, dict[str, int]]


class VisitOut(VisitIn, GradesIn):
    id: UUID
    person_id: UUID
    hecsi: int | None

    @staticmethod
    def resolve_hecsi(visit: Visit) -> int | None:
        return visits.score_of(visit.views.all(), visit.grades).total


class RatingOut(GradesIn):
    id: UUID
    done: bool
