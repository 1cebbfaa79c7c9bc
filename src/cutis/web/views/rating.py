"""What a rater sees: photos under random ids, and nothing of whose they are."""

from django.http import HttpResponse, JsonResponse

from cutis.eczema.hecsi import SIGNS
from cutis.errors import InputError
from cutis.records import access
from cutis.records.clinic import studies
from cutis.records.models import Painting, Rating
from cutis.web.routing import Request, get, go, paged, post, show
from cutis.web.views.pictures import whole
from cutis.web.views.visits import Edits, grades_of

RATER = ("rater",)


@get("ratings", RATER)
def ratings(request: Request) -> HttpResponse:
    own = access.visible(request.user, Rating)
    # Ids are random, so their order is a shuffle that differs for each rater.
    return show(
        request, "ratings", ratings=paged(request, own.order_by("done", "pk"), 100), left=own.filter(done=False).count()
    )


@get("ratings/<uuid:rating>", RATER)
def rating(request: Request, rating: Rating) -> HttpResponse:
    paintings = rating.paintings.select_related("view").order_by("pk")
    return show(request, "rating", rating=rating, paintings=paintings, areas=studies.areas_shown(rating), signs=SIGNS)


@post("ratings/<uuid:rating>/grade", RATER)
def rate(request: Request, rating: Rating) -> HttpResponse:
    studies.rate(rating, grades_of(request), done := "done" in request.POST)
    return go(request, "ratings") if done else JsonResponse({"detail": "Saved. It counts once you finish the case."})


@get("paintings/<uuid:painting>", RATER)
def painting(request: Request, painting: Painting) -> HttpResponse:
    return show(request, "painting", painting=painting)


@get("paintings/<uuid:painting>/photo.jpg", RATER)
def painting_photo(request: Request, painting: Painting) -> HttpResponse:
    try:
        return whole(painting.view.photo, "large")
    except InputError:  # its text holds the photo's date
        raise InputError("This photo cannot be opened. Tell the study's staff.") from None


@post("paintings/<uuid:painting>/strokes", RATER, logged=False)
def paint(request: Request, painting: Painting) -> HttpResponse:
    studies.paint(painting, Edits.of(request).edits)
    return JsonResponse({"strokes": [stroke for stroke in painting.strokes if stroke["points"]], "detail": "Saved."})


@post("paintings/<uuid:painting>/finish", RATER)
def finish_painting(request: Request, painting: Painting) -> HttpResponse:
    studies.paint(painting, [], done=True)
    following = painting.rating.paintings.filter(done=False).order_by("pk").first()
    return go(request, "painting", following) if following else go(request, "rating", painting.rating_id)
