"""A hand eczema visit."""

from typing import Any

from django import forms
from django.http import HttpResponse, JsonResponse
from pydantic import BaseModel, Field, ValidationError

from cutis.eczema import brush
from cutis.eczema.hecsi import AREAS, SIGNS
from cutis.errors import InputError
from cutis.records.clinic import studies, visits
from cutis.records.clinic.strokes import Edit
from cutis.records.models import HandView, Person, Visit
from cutis.reports.pages import data_url
from cutis.web.charts import chart
from cutis.web.inputs import field, fields, reason_of, upload
from cutis.web.routing import Request, get, go, post, show


class Edits(BaseModel):
    edits: list[Edit] = Field(max_length=500)
    reason: str = Field("", max_length=1000, pattern=r"^[^\x00]*$")

    @classmethod
    def of(cls, request: Request) -> "Edits":
        if request.content_type == "multipart/form-data":
            raise InputError("Send the strokes as JSON.")
        try:
            return cls.model_validate_json(request.body)
        except ValidationError as error:
            raise InputError(f"The strokes cannot be read: {error.errors()[0]['msg']}.") from None


def grades_of(request: Request) -> visits.Grades:
    names = [(area, name) for area in AREAS for name in (*SIGNS, "extent")]
    given = fields(request, **{f"{area}_{name}": forms.IntegerField(required=False) for area, name in names})
    return {area: {n: g for a, n in names if a == area and (g := given[f"{a}_{n}"]) is not None} for area in AREAS}


def course_of(person: Person) -> dict[str, Any]:
    points = visits.course(studies.with_views(person.visits.all()))
    totals = [(point.visit.day, float(point.score.total), 0.0) for point in points if point.score.total is not None]
    return {"course": points, "hecsi_chart": chart(totals, (0, 40), "")}


@post("people/<uuid:person>/visits/add")
def add_visit(request: Request, person: Person) -> HttpResponse:
    given = fields(request, day=forms.DateField(), planned_day=forms.IntegerField(required=False))
    return go(request, "visit", visits.add_visit(request.user, person, **given, reason=reason_of(request)))


@get("visits/<uuid:visit>")
def visit(request: Request, visit: Visit) -> HttpResponse:
    course = course_of(visit.person)
    point = next(point for point in course["course"] if point.visit == visit)
    own = {(view.hand, view.side): view for view in point.visit.views.all()}
    views = [(hand, side, own.get((hand, side))) for hand, side in visits.VIEWS]
    return show(request, "visit", visit=visit, point=point, views=views, areas=AREAS, signs=SIGNS, **course)


@post("visits/<uuid:visit>/<slug:hand>/<slug:side>/add")
def add_hand(request: Request, visit: Visit, hand: str, side: str) -> HttpResponse:
    visits.add_view(request.user, visit, hand, side, *upload(request), reason_of(request))
    return go(request, "visit", visit)


@post("visits/<uuid:visit>/grade")
def grade_visit(request: Request, visit: Visit) -> HttpResponse:
    visits.grade(request.user, visit, grades_of(request), field(request, "day", forms.DateField()), reason_of(request))
    return go(request, "visit", visit)


@post("visits/<uuid:visit>/delete")
def delete_visit(request: Request, visit: Visit) -> HttpResponse:
    visits.delete_visit(request.user, visit, reason_of(request))
    return go(request, "person", visit.person_id)


@get("hands/<uuid:view>")
def hand(request: Request, view: HandView) -> HttpResponse:
    return show(request, "hand", view=view)


@post("hands/<uuid:view>/strokes", logged=False)
def correct_hand(request: Request, view: HandView) -> HttpResponse:
    sent = Edits.of(request)
    result = visits.correct(request.user, view, sent.edits, sent.reason)
    shares = "".join(f" {name.capitalize()} {share:.0f}%." for name, share in view.areas.items()).replace(
        "Hand", view.side.capitalize()
    )
    ids = [{"id": stroke["id"]} for stroke in view.strokes if stroke["points"]]
    overlay = data_url(brush.layer_png(result), "image/png")
    return JsonResponse(
        {"strokes": ids, "overlay": overlay, "detail": f"Saved. {view.percent:.1f}% of the skin.{shares}"}
    )


@post("hands/<uuid:view>/finish")
def finish_hand(request: Request, view: HandView) -> HttpResponse:
    """The page sends this once every stroke is saved."""
    return go(request, "visit", view.visit_id)
