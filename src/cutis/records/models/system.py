"""Settings, cameras, and both ends of sync."""

from typing import Any

from django.db import models

from cutis.records.models.base import Record


class Setting(models.Model):
    key = models.CharField(max_length=40, primary_key=True)
    value = models.JSONField()

    @classmethod
    def read(cls, key: str, default: Any = None) -> Any:
        return next(iter(cls.objects.filter(key=key).values_list("value", flat=True)), default)

    @classmethod
    def write(cls, key: str, value: Any) -> None:
        if value is None:
            cls.objects.filter(key=key).delete()
        else:
            cls.objects.update_or_create(key=key, defaults={"value": value})


class Leftover(models.Model):
    """A file that no row owns, to be deleted after a time."""

    name = models.CharField(max_length=120, primary_key=True)
    after = models.DateTimeField(db_index=True)


class Camera(Record):
    name = models.CharField(max_length=60)
    source = models.CharField(max_length=500)
    topic = models.CharField("MQTT topic of its motion sensor", max_length=200, blank=True)
    status = models.TextField(blank=True)


class Unsent(models.Model):
    """A row that changed since the hub last heard of it."""

    table = models.CharField(max_length=20)
    row = models.UUIDField()


class Home(Record):
    """On a hub: one home that syncs with it."""

    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    installation = models.UUIDField(null=True)
    batches = models.PositiveBigIntegerField(default=0)
    last_batch = models.UUIDField(null=True)
    seen = models.DateTimeField(null=True)


class Copy(models.Model):
    """On a hub: one row of one home."""

    home = models.ForeignKey(Home, models.CASCADE, related_name="copies")
    table = models.CharField(max_length=20)
    row = models.UUIDField()
    values = models.JSONField()
    digest = models.CharField(max_length=64, blank=True)
    """Of the photo that it needs."""
    stale = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["home", "table", "row"], name="one_copy_a_row"),)
        indexes = (models.Index(fields=["home", "digest"]), models.Index(fields=["table"]))


class CopiedFile(Record):
    home = models.ForeignKey(Home, models.CASCADE, related_name="files")
    digest = models.CharField(max_length=64)
    file = models.CharField(max_length=120)
    size = models.PositiveBigIntegerField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["home", "digest"], name="one_file_a_digest"),)
