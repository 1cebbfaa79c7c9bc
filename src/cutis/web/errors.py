"""Refusals and failures, in words."""

import errno
import sys
from typing import Any

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template import loader

FULL = "The disk that Cutis keeps its data on is full, so this was not saved. Free some space and try again."


def wants_json(request: HttpRequest) -> bool:
    return request.path.startswith("/api/") or request.headers.get("Accept") == "application/json"


def refuse(request: HttpRequest, text: str, status: int) -> HttpResponse:
    if wants_json(request):
        return JsonResponse({"detail": text}, status=status)
    return HttpResponse(loader.render_to_string("message.html", {"text": text, "account": None}), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, "The request is too large, or names an address that is not this Cutis's.", 400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, "There is nothing here, or it is not shared with you.", 404)


def stale_form(request: HttpRequest, reason: Any = "") -> HttpResponse:
    return refuse(request, "This page is out of date. Reload it and try again.", 403)


def failed(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if full or (isinstance(error, DatabaseError) and any(w in str(error) for w in ("disk is full", "No space left"))):
        return refuse(request, FULL, 507)
    return refuse(request, "Cutis failed, and this was not saved. The window that runs it shows why.", 500)
