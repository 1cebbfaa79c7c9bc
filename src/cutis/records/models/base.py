from uuid import uuid4

from django.db import models
from django.utils import timezone


class Record(models.Model):
    """Its id is random, so it tells a rater nothing and clashes with no other home's."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    added = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True


def one_of(*values: str) -> list[tuple[str, str]]:
    return [(value, value.replace("_", " ").capitalize()) for value in values]
