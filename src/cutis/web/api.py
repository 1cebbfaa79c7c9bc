"""The REST API. A token has the reach of the account that made it."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from ninja import Field, File, Form, NinjaAPI, Schema, UploadedFile
from ninja.pagination import LimitOffsetPagination, paginate
from ninja.security import HttpBearer

from cutis import __version__
from cutis.errors import CutisError, InputError
from cutis.records import access, accounts, moles, people, photos, storage
from cutis.records.clinic import exports, locking, studies, visits
from cutis.records.models import Account, Finding, Mole, Person, Photo, Rating, Study, Subject, Visit
from cutis.web import hub_api, schemas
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


@api.get("people", response=list[schemas.PersonOut])
@paginate(_Pages)
def list_people(request: Request) -> Any:
    return access.visible(request.user, Person).order_by("added")


@api.post("people", response={201: schemas.PersonOut})
def add_person(request: Request, given: schemas.PersonIn) -> Any:
    _staff_only(request)
    return _logged(request, "add person", people.save_person(Person(**given.dict()), request.user))


@api.delete("people/{uuid:person}", response={204: None})
def delete_person(request: Request, person: UUID, reason: schemas.Text = "") -> None:
    locking.delete_person(
        request.user, _logged(request, "delete person", access.one(request.user, Person, person)), reason
    )


@api.get("people/{uuid:person}/photos", response=list[schemas.PhotoOut])
@paginate(_Pages)
def list_photos(request: Request, person: UUID) -> Any:
    return access.one(request.user, Person, person).photos.order_by("taken", "pk")


@api.post("people/{uuid:person}/photos", response={201: schemas.PhotoOut})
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


@api.get("photos/{uuid:photo}", response=schemas.PhotoOut)
def read_photo(request: Request, photo: UUID) -> Any:
    return access.one(request.user, Photo, photo)


@api.get("photos/{uuid:photo}/original")
def read_original(request: Request, photo: UUID) -> HttpResponse:
    found = _logged(request, "download original", access.one(request.user, Photo, photo))
    return HttpResponse(storage.read(found.file), content_type="application/octet-stream")


@api.get("people/{uuid:person}/moles", response=list[schemas.MoleOut])
@paginate(_Pages)
def list_moles(request: Request, person: UUID) -> Any:
    return access.one(request.user, Person, person).moles.order_by("number")


@api.get("moles/{uuid:mole}", response=schemas.MoleInFull)
def read_mole(request: Request, mole: UUID) -> Any:
    ((found, step),) = moles.with_steps(Mole.objects.filter(pk=access.one(request.user, Mole, mole).pk))
    return vars(found) | {
        "next_step": step.title,
        "why": step.why,
        "sightings": found.sightings.order_by("photo__taken"),
    }


@api.get("findings", response=list[schemas.FindingOut])
@paginate(_Pages)
def list_findings(request: Request, state: Literal["pending", "confirmed", "dismissed", "closed"] = "confirmed") -> Any:
    """The confirmed ones are the open alerts."""
    return access.visible(request.user, Finding).filter(state=state).order_by("added")


@api.get("studies", response=list[schemas.StudyOut])
@paginate(_Pages)
def list_studies(request: Request) -> Any:
    return access.visible(request.user, Study).order_by("added")


@api.post("studies", response={201: schemas.StudyOut})
def add_study(request: Request, given: schemas.StudyIn) -> Any:
    _staff_only(request)
    return _logged(request, "add study", studies.add_study(request.user, **given.dict()))


@api.post("studies/{uuid:study}/subjects", response={201: schemas.SubjectOut})
def add_subject(request: Request, study: UUID, given: schemas.SubjectIn, reason: schemas.Text = "") -> Any:
    subject = Subject(study=access.one(request.user, Study, study), **given.dict())
    return _logged(request, "add subject", studies.save_subject(request.user, subject, reason=reason))


@api.get("studies/{uuid:study}/ratings", response=list[dict[str, Any]])
def export_ratings(request: Request, study: UUID) -> Any:
    """A row for each subject, visit, rater and area."""
    return list(exports.rows(_logged(request, "export study", access.one(request.user, Study, study))))


@api.get("people/{uuid:person}/visits", response=list[schemas.VisitOut])
@paginate(_Pages)
def list_visits(request: Request, person: UUID) -> Any:
    return studies.with_views(access.one(request.user, Person, person).visits.order_by("day", "pk"))


@api.post("people/{uuid:person}/visits", response={201: schemas.VisitOut})
def add_visit(request: Request, person: UUID, given: schemas.VisitIn, reason: schemas.Text = "") -> Any:
    visit = visits.add_visit(
        request.user, access.one(request.user, Person, person), given.day, given.planned_day, reason
    )
    return _logged(request, "add visit", visit)


@api.post("visits/{uuid:visit}/photos", response={201: schemas.PhotoOut})
def add_hand(
    request: Request,
    visit: UUID,
    file: File[UploadedFile],
    hand: Form[Literal["left", "right"]],
    side: Form[Literal["palm", "back"]],
    reason: schemas.Text = "",
) -> Any:
    photo = visits.add_view(
        request.user, access.one(request.user, Visit, visit), hand, side, file.name or "", file.read(), reason
    )
    return _logged(request, "add hand", photo)


@api.put("visits/{uuid:visit}/grades", response=schemas.VisitOut)
def grade_visit(request: Request, visit: UUID, given: schemas.GradesIn, reason: schemas.Text = "") -> Any:
    visits.grade(request.user, found := access.one(request.user, Visit, visit), given.grades, reason=reason)
    return _logged(request, "grade visit", found)


@api.get("ratings", response=list[schemas.RatingOut])
@paginate(_Pages)
def list_ratings(request: Request) -> Any:
    """A rater's own."""
    return access.visible(request.user, Rating).order_by("pk")


@api.put("ratings/{uuid:rating}", response=schemas.RatingOut)
def rate(request: Request, rating: UUID, given: schemas.GradesIn, done: bool = False) -> Any:
    studies.rate(found := access.one(request.user, Rating, rating), given.grades, done)
    return _logged(request, "rate", found)


def _staff_only(request: Request) -> None:
    if request.user.role == "rater":
        raise Http404


def _logged(request: Request, action: str, row: Any) -> Any:
    access.log(request.user, f"{action} (API)", row)
    return row
