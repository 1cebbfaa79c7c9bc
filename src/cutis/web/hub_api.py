"""What homes call. These routes take a home's token, and exist only on a hub."""

from typing import cast
from uuid import UUID

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Router
from ninja.security import HttpBearer

from cutis.errors import InputError
from cutis.home import hub
from cutis.home.messages import Batch, Digest, Receipt, Row, State, Table
from cutis.records import storage, versions
from cutis.records.models import Home
from cutis.records.photos import MAX_BYTES


class _HomeToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Home | None:
        if not settings.IS_HUB:
            raise Http404
        return hub.home_of(token)


router = Router(auth=_HomeToken(), tags=["hub"])


def _home(request: HttpRequest) -> Home:
    return cast(Home, request.auth)  # type: ignore[attr-defined]


@router.get("state", response=State)
def state(request: HttpRequest) -> State:
    return hub.state_of(_home(request))


@router.post("batch", response=Receipt)
def batch(request: HttpRequest, given: Batch) -> Receipt:
    return hub.apply(_home(request), given)


@router.get("rows", response=list[Row])
def rows(request: HttpRequest, table: Table, after: UUID | None = None) -> list[Row]:
    return hub.rows_of(_home(request), table, after)


@router.put("files/{digest}", response={204: None})
def put_file(request: HttpRequest, digest: Digest) -> None:
    if len(content := request.read(MAX_BYTES + 1)) > MAX_BYTES:
        raise InputError(f"A photo may have {MAX_BYTES // 10**6} MB at most")
    hub.add_file(_home(request), digest, content)


@router.get("files/{digest}")
def get_file(request: HttpRequest, digest: Digest) -> HttpResponse:
    file = get_object_or_404(_home(request).files, digest=digest)
    return HttpResponse(storage.read(file.file), content_type="application/octet-stream")


@router.get("model")
def get_model(request: HttpRequest) -> HttpResponse:
    if (model := versions.adopted("closeup")) is None:
        raise Http404
    return HttpResponse(storage.read(model.file), content_type="application/zip")
