"""Read and check what a form sends."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from cutis.errors import InputError
from cutis.records.photos import MAX_BYTES


def fields(request: HttpRequest, **wanted: forms.Field) -> dict[str, Any]:
    form = type("Fields", (forms.Form,), dict(wanted))(request.POST if request.method == "POST" else request.GET)
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return dict(form.cleaned_data)


def field(request: HttpRequest, name: str, kind: forms.Field) -> Any:
    return fields(request, **{name: kind})[name]


def text(most: int, required: bool = True) -> forms.Field:
    return forms.CharField(max_length=most, required=required)


def tick() -> forms.Field:
    return forms.BooleanField(required=False)


def choice(values: Iterable[str], required: bool = True) -> forms.Field:
    return forms.ChoiceField(choices=[(value, value) for value in values], required=required)


def reason_of(request: HttpRequest) -> str:
    return str(field(request, "reason", text(1000, required=False)))


def upload(request: HttpRequest) -> tuple[str, bytes]:
    if (file := request.FILES.get("file")) is None:
        raise InputError("Choose a file first.")
    return file.name or "The file", file.read(MAX_BYTES + 1)
