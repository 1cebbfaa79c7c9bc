"""Studies, visits and ratings."""

from django.db import models
from django.utils import timezone

from cutis.records.models.accounts import Account
from cutis.records.models.base import Record, one_of
from cutis.records.models.skin import Person, Photo


class StoredModel(Record):
    name = models.CharField(max_length=100)
    file = models.CharField(max_length=120)
    digest = models.CharField(max_length=64, unique=True)
    method = models.CharField(max_length=40)
    job = models.CharField(max_length=10, choices=one_of("eczema", "classes", "closeup"))
    """A `closeup` model is one that a hub published."""
    adopted = models.DateTimeField(null=True)
    figures = models.JSONField(default=dict)

    @property
    def version(self) -> str:
        return f"{self.method}@{self.digest[:12]}"


class Study(Record):
    name = models.CharField(max_length=100)
    arms = models.JSONField(default=list)
    schedule = models.JSONField(default=list)
    """Days from the first visit."""
    model = models.ForeignKey(StoredModel, models.PROTECT)
    members = models.ManyToManyField(Account, related_name="studies")
    raters = models.ManyToManyField(Account, related_name="+")
    locked = models.BooleanField(default=False)


class Subject(Record):
    study = models.ForeignKey(Study, models.CASCADE, related_name="subjects")
    person = models.OneToOneField(Person, models.CASCADE, related_name="subject")
    code = models.CharField(max_length=30)
    arm = models.CharField(max_length=60, blank=True)
    consented = models.DateField(null=True, blank=True)
    held_out = models.BooleanField(default=False)
    """Fixed at enrolment, so that no model of this clinic ever learns from those it is tested on."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["study", "code"], name="one_subject_a_code"),)


class Visit(Record):
    person = models.ForeignKey(Person, models.CASCADE, related_name="visits")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="visits")
    planned_day = models.PositiveIntegerField(null=True)
    day = models.DateField(default=timezone.localdate)
    model = models.ForeignKey(StoredModel, models.PROTECT)
    grades = models.JSONField(default=dict)
    """By area, then by sign or `extent`. What is left out is unknown."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["person", "planned_day"], name="one_visit_a_planned_day"),)


class HandView(Record):
    person = models.ForeignKey(Person, models.CASCADE)
    visit = models.ForeignKey(Visit, models.CASCADE, related_name="views")
    photo = models.OneToOneField(Photo, models.CASCADE, related_name="view")
    hand = models.CharField(max_length=5, choices=one_of("left", "right"))
    side = models.CharField(max_length=4, choices=one_of("palm", "back"))
    file = models.CharField(max_length=120, blank=True)
    """What the networks computed."""
    strokes = models.JSONField(default=list)
    percent = models.FloatField(null=True)
    areas = models.JSONField(default=dict)
    """The affected percentage of each."""
    layers = models.TextField(blank=True)
    """A small picture of the skin, the hand's areas and the model's own mask, for agreement."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["visit", "hand", "side"], name="one_photo_a_view"),)


class Rating(Record):
    """One rater's work on some or all of one visit's photos."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="ratings")
    visit = models.ForeignKey(Visit, models.CASCADE, related_name="ratings")
    rater = models.ForeignKey(Account, models.PROTECT, related_name="ratings")
    grades = models.JSONField(default=dict)
    done = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["visit", "rater"], name="one_rating_a_rater"),)


class Painting(Record):
    rating = models.ForeignKey(Rating, models.CASCADE, related_name="paintings")
    view = models.ForeignKey(HandView, models.CASCADE, related_name="paintings")
    strokes = models.JSONField(default=list)
    done = models.BooleanField(default=False)
    """Until then, a photo with no strokes is unseen and not free of eczema."""

    class Meta:
        constraints = (models.UniqueConstraint(fields=["rating", "view"], name="one_painting_a_view"),)


class Training(Record):
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="trainings")
    """None for a hub's."""
    share = models.FloatField(default=0.5)
    state = models.CharField(max_length=10, choices=one_of("waiting", "done", "error"), default="waiting")
    attempts = models.PositiveIntegerField(default=0)
    message = models.TextField(blank=True)
    figures = models.JSONField(default=dict)
    model = models.ForeignKey(StoredModel, models.SET_NULL, null=True)
