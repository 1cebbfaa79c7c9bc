"""Declare a page. A parameter's name says which table it is from, and `access` decides who gets it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse

from cutis.errors import CutisError
from cutis.records import access, models
from cutis.records.accounts import TooManyAttempts
from cutis.records.models import Account
from cutis.web.errors import refuse, wants_json

STAFF, ADMIN, ANY_ACCOUNT, PUBLIC = ("member", "admin"), ("admin",), ("member", "admin", "rater"), ()
TABLES: dict[str, type[Model]] = {
    "person": models.Person, "round": models.Round, "photo": models.Photo, "mole": models.Mole,
    "sighting": models.Sighting, "finding": models.Finding, "study": models.Study, "subject": models.Subject,
    "visit": models.Visit, "view": models.HandView, "rating": models.Rating, "painting": models.Painting,
    "training": models.Training, "model": models.StoredModel, "token": models.Token, "other": models.Account,
    "camera": models.Camera, "home": models.Home,
}  # fmt: skip
ROUTES: list[URLPattern] = []
_ANY = UUID(int=0)


class Request(HttpRequest):
    user: Account


View = Callable[..., HttpResponseBase]


def get(pattern: str, roles: tuple[str, ...] = STAFF, logged: bool = False) -> Callable[[View], View]:
    return _route("GET", pattern, roles, logged)


def post(pattern: str, roles: tuple[str, ...] = STAFF, logged: bool = True) -> Callable[[View], View]:
    return _route("POST", pattern, roles, logged)


def _route(method: str, pattern: str, roles: tuple[str, ...], logged: bool) -> Callable[[View], View]:
    def register(view: View) -> View:
        def guarded(request: Request, **keys: Any) -> HttpResponseBase:
            if request.method != method:
                return HttpResponseNotAllowed([method])
            if roles and not request.user.is_authenticated:
                return refuse(request, "Log in again.", 401) if wants_json(request) else redirect("login")
            if roles and request.user.role not in roles:
                raise Http404
            rows = {name: access.one(request.user, TABLES[name], key) for name, key in keys.items() if name in TABLES}
            try:
                response = view(request, **keys | rows)
            except CutisError as error:
                return refuse(request, str(error), 429 if isinstance(error, TooManyAttempts) else 400)
            except ValidationError as error:
                return refuse(request, in_words(error), 400)
            if logged and roles:
                access.log(request.user, view.__name__.replace("_", " "), *rows.values())
            return response

        ROUTES.append(path(pattern, guarded, name=view.__name__))
        return view

    return register


def in_words(error: ValidationError) -> str:
    by_field = getattr(error, "message_dict", {"__all__": error.messages})
    return " ".join(
        f"{name.replace('_', ' ').capitalize()}: " * (name != "__all__") + texts[0] for name, texts in by_field.items()
    )


def url(name: str, *about: Any) -> str:
    keys = [getattr(one, "pk", one) for one in about]
    pattern = _reversed(name, *(_ANY if isinstance(key, UUID) else key for key in keys))
    return pattern.format(*(key for key in keys if isinstance(key, UUID)))


@lru_cache(maxsize=1000)
def _reversed(name: str, *keys: Any) -> str:
    """Reversing is slow, and a page has hundreds of links that differ only in an id."""
    return reverse(name, args=keys).replace(str(_ANY), "{}")


def show(request: HttpRequest, template: str, /, **values: Any) -> HttpResponse:
    account = request.user if request.user.is_authenticated else None
    return render(request, f"{template}.html", values | {"account": account})


def go(request: HttpRequest, name: str, *about: Any) -> HttpResponse:
    """The page's script sends its forms, so that a refusal leaves what was typed in place."""
    return JsonResponse({"go": url(name, *about)}) if wants_json(request) else redirect(url(name, *about))


def say(request: HttpRequest, message: str) -> HttpResponse:
    return JsonResponse({"detail": message}) if wants_json(request) else show(request, "message", text=message)


def paged(request: HttpRequest, rows: QuerySet[Any], size: int = 50, count: int | None = None) -> Page[Any]:
    pages = Paginator(rows, size)
    if count is not None:
        vars(pages)["count"] = count
    return pages.get_page(request.GET.get("page"))
