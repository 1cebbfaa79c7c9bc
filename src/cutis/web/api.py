"""The REST API. A token has the reach of the account that made it."""

from datetime import date, datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, File, Form, ModelSchema, NinjaAPI, Schema, UploadedFile
from ninja.pagination import LimitOffsetPagination, paginate
from ninja.security import HttpBearer

from cutis import __version__
from cutis.errors import CutisError, InputError
from cutis.records import access, accounts, moles, people, photos, storage
from cutis.records.clinic import exports, locking, studies, visits
from cutis.records.models import Account, Finding, Mole, Person, Photo, Rating, Sighting, Study, Subject, Visit
from cutis.web import hub_api
from cutis.web.errors import refuse
from cutis.web.routing import Request, in_words


class _Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Account | None:
        if account := accounts.owner_of(token):
            request.user = account
        return account


class _Pages(LimitOffsetPagination):
    class Input(Schema):
        limit: int = Field(100, ge=1, le=1000)
        offset: int = Field(0, ge=0, lt=10**9)


api = NinjaAPI(title="Cutis", version=__version__, auth=_Token(), docs_url=None)
api.add_router("hub", hub_api.router)
api.add_exception_handler(CutisError, lambda request, error: refuse(request, str(error), 400))
api.add_exception_handler(ValidationError, lambda request, error: refuse(request, in_words(error), 400))  # type: ignore[arg-type]
_Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]


class PersonIn(Schema):
    name: _Text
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
    name: _Text
    arms: list[_Text] = Field([])
    schedule: list[int] = Field([0])


class StudyOut(StudyIn):
    id: UUID
    locked: bool


class SubjectIn(Schema):
    code: _Text
    arm: _Text = ""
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


@api.get("people", response=list[PersonOut])
@paginate(_Pages)
def list_people(request: Request) -> Any:
    return access.visible(request.user, Person).order_by("added")


@api.post("people", response={201: PersonOut})
def add_person(request: Request, given: PersonIn) -> Any:
    _staff_only(request)
    return _logged(request, "add person", people.save_person(Person(**given.dict()), request.user))


@api.delete("people/{uuid:person}", response={204: None})
def delete_person(request: Request, person: UUID, reason: _Text = "") -> None:
    locking.delete_person(
        request.user, _logged(request, "delete person", access.one(request.user, Person, person)), reason
    )


@api.get("people/{uuid:person}/photos", response=list[PhotoOut])
@paginate(_Pages)
def list_photos(request: Request, person: UUID) -> Any:
    return access.one(request.user, Person, person).photos.order_by("taken", "pk")


@api.post("people/{uuid:person}/photos", response={201: PhotoOut})
def add_photo(
    request: Request,
    person: UUID,
    file: File[UploadedFile],
    pose: Form[str] = "",
    mole: Form[UUID | None] = None,
    taken: Form[datetime | None] = None,
) -> Any:
    """A wide photo of a `pose`, or a close-up of a `mole`. Poll it until its `state` is no longer `waiting`."""
    owner = access.one(request.user, Person, person)
    of = access.one(request.user, Mole, mole) if mole else None
    if of and (of.person != owner or pose):
        raise InputError("A close-up is of one of this person's moles, and has no pose.")
    photo = photos.add_photo(
        owner, file.name or "", file.read(), kind="closeup" if of else "wide", pose=pose, mole=of, taken=taken
    )
    return _logged(request, "add photo", photo)


@api.get("photos/{uuid:photo}", response=PhotoOut)
def read_photo(request: Request, photo: UUID) -> Any:
    return access.one(request.user, Photo, photo)


@api.get("photos/{uuid:photo}/original")
def read_original(request: Request, photo: UUID) -> HttpResponse:
    found = _logged(request, "download original", access.one(request.user, Photo, photo))
    return HttpResponse(storage.read(found.file), content_type="application/octet-stream")


@api.get("people/{uuid:person}/moles", response=list[MoleOut])
@paginate(_Pages)
def list_moles(request: Request, person: UUID) -> Any:
    return access.one(request.user, Person, person).moles.order_by("number")


@api.get("moles/{uuid:mole}", response=MoleInFull)
def read_mole(request: Request, mole: UUID) -> Any:
    ((found, step),) = moles.with_steps(Mole.objects.filter(pk=access.one(request.user, Mole, mole).pk))
    return vars(found) | {
        "next_step": step.title,
        "why": step.why,
        "sightings": found.sightings.order_by("photo__taken"),
    }


@api.get("findings", response=list[FindingOut])
@paginate(_Pages)
def list_findings(request: Request, state: Literal["pending", "confirmed", "dismissed", "closed"] = "confirmed") -> Any:
    """The confirmed ones are the open alerts."""
    return access.visible(request.user, Finding).filter(state=state).order_by("added")


@api.get("studies", response=list[StudyOut])
@paginate(_Pages)
def list_studies(request: Request) -> Any:
    return access.visible(request.user, Study).order_by("added")


@api.post("studies", response={201: StudyOut})
def add_study(request: Request, given: StudyIn) -> Any:
    _staff_only(request)
    return _logged(request, "add study", studies.add_study(request.user, **given.dict()))


@api.post("studies/{uuid:study}/subjects", response={201: SubjectOut})
def add_subject(request: Request, study: UUID, given: SubjectIn, reason: _Text = "") -> Any:
    subject = Subject(study=access.one(request.user, Study, study), **given.dict())
    return _logged(request, "add subject", studies.save_subject(request.user, subject, reason=reason))


@api.get("studies/{uuid:study}/ratings", response=list[dict[str, Any]])
def export_ratings(request: Request, study: UUID) -> Any:
    """A row for each subject, visit, rater and area."""
    return list(exports.rows(_logged(request, "export study", access.one(request.user, Study, study))))


@api.get("people/{uuid:person}/visits", response=list[VisitOut])
@paginate(_Pages)
def list_visits(request: Request, person: UUID) -> Any:
    return studies.with_views(access.one(request.user, Person, person).visits.order_by("day", "pk"))


@api.post("people/{uuid:person}/visits", response={201: VisitOut})
def add_visit(request: Request, person: UUID, given: VisitIn, reason: _Text = "") -> Any:
    visit = visits.add_visit(
        request.user, access.one(request.user, Person, person), given.day, given.planned_day, reason
    )
    return _logged(request, "add visit", visit)


@api.post("visits/{uuid:visit}/photos", response={201: PhotoOut})
def add_hand(
    request: Request,
    visit: UUID,
    file: File[UploadedFile],
    hand: Form[Literal["left", "right"]],
    side: Form[Literal["palm", "back"]],
    reason: _Text = "",
) -> Any:
    photo = visits.add_view(
        request.user, access.one(request.user, Visit, visit), hand, side, file.name or "", file.read(), reason
    )
    return _logged(request, "add hand", photo)


@api.put("visits/{uuid:visit}/grades", response=VisitOut)
def grade_visit(request: Request, visit: UUID, given: GradesIn, reason: _Text = "") -> Any:
    visits.grade(request.user, found := access.one(request.user, Visit, visit), given.grades, reason=reason)
    return _logged(request, "grade visit", found)


@api.get("ratings", response=list[RatingOut])
@paginate(_Pages)
def list_ratings(request: Request) -> Any:
    """A rater's own."""
    return access.visible(request.user, Rating).order_by("pk")


@api.put("ratings/{uuid:rating}", response=RatingOut)
def rate(request: Request, rating: UUID, given: GradesIn, done: bool = False) -> Any:
    studies.rate(found := access.one(request.user, Rating, rating), given.grades, done)
    return _logged(request, "rate", found)


def _staff_only(request: Request) -> None:
    if request.user.role == "rater":
        raise Http404


def _logged(request: Request, action: str, row: Any) -> Any:
    access.log(request.user, f"{action} (API)", row)
    return row
