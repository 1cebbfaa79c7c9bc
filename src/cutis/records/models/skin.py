"""People, their photos and their moles. Every row names its person, which settles who may see it."""

from django.db import models
from django.utils import timezone

from cutis.records.models.accounts import Account
from cutis.records.models.base import Record, one_of
from cutis.records.poses import POSES


class Person(Record):
    name = models.CharField(max_length=100)
    born = models.PositiveSmallIntegerField("year of birth", null=True, blank=True)
    members = models.ManyToManyField(Account, related_name="people")
    backed_up = models.BooleanField(default=False)
    contributes = models.BooleanField(default=False)
    watched = models.BooleanField(default=False)


class Round(Record):
    person = models.ForeignKey(Person, models.CASCADE, related_name="rounds")
    day = models.DateField(default=timezone.localdate)
    finished = models.BooleanField(default=False)

    class Meta:
        indexes = (models.Index(fields=["person", "day"]),)


class Mole(Record):
    """Or any other mark that gets a timeline."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="moles")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=one_of("mole", "nail", "sole", "wound", "rash"), default="mole")
    pose = models.CharField(max_length=30, blank=True)
    name = models.CharField(max_length=100, blank=True)
    symptoms = models.JSONField(default=list)
    stands_out = models.BooleanField(default=False)
    removed = models.BooleanField(default=False)
    checked = models.DateTimeField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["person", "number"], name="one_mole_a_number"),)
        indexes = (models.Index(fields=["person", "pose", "number"]),)

    def __str__(self) -> str:
        return f"{self.kind.capitalize()} {self.number}" + f", {self.name}" * bool(self.name)

    @property
    def site(self) -> str:
        return POSES[self.pose].title if self.pose in POSES else ""


class Photo(Record):
    person = models.ForeignKey(Person, models.CASCADE, related_name="photos")
    kind = models.CharField(max_length=10, choices=one_of("wide", "closeup", "hand"))
    source = models.CharField(max_length=10, choices=one_of("upload", "import", "camera"), default="upload")
    pose = models.CharField(max_length=30, blank=True)
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="photos")
    mole = models.ForeignKey(Mole, models.CASCADE, null=True, related_name="closeups")
    file = models.CharField(max_length=120)
    digest = models.CharField(max_length=64)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    taken = models.DateTimeField()
    coin = models.JSONField(null=True)
    """x, y and the diameter in pixels, then the diameter in millimetres."""
    starts_anew = models.BooleanField(default=False)
    state = models.CharField(max_length=10, choices=one_of("waiting", "ok", "retake", "error"), default="waiting")
    reason = models.TextField(blank=True)
    result = models.JSONField(default=dict)
    model = models.CharField(max_length=200, blank=True)
    revision = models.PositiveIntegerField(default=0)
    """Counts the edits, so that an analysis begun before one is thrown away."""
    attempts = models.PositiveIntegerField(default=0)
    analyses = models.PositiveIntegerField(default=0)
    diagnosis = models.CharField(max_length=40, blank=True)
    diagnosed_by = models.CharField(max_length=100, blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["person", "digest"], name="one_copy_a_person"),)
        indexes = (
            models.Index(fields=["person", "pose", "taken"]),
            models.Index(fields=["person", "taken"]),
            models.Index(fields=["state", "taken"]),
            models.Index(fields=["source", "added"]),
        )

    @property
    def mm_per_px(self) -> float | None:
        return self.coin[3] / self.coin[2] if self.coin else None


class Sighting(Record):
    person = models.ForeignKey(Person, models.CASCADE)
    mole = models.ForeignKey(Mole, models.CASCADE, related_name="sightings")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="sightings")
    x = models.FloatField()
    y = models.FloatField()
    diameter_px = models.FloatField()
    diameter_mm = models.FloatField(null=True)
    outline = models.JSONField(default=list)
    frame = models.JSONField(default=list)
    """Takes a step in the mole's first photo, in its diameters, to the same step here in pixels."""
    size = models.FloatField(null=True)
    """The diameter over that in the first photo of this kind."""
    size_error = models.FloatField(default=0)
    corrected = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["mole", "photo"], name="one_sighting_a_photo"),)


class Finding(Record):
    """Pending until a second photo confirms or dismisses it. A confirmed one is an alert until it is closed."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="findings")
    mole = models.ForeignKey(Mole, models.CASCADE, null=True, related_name="findings")
    kind = models.CharField(max_length=10, choices=one_of("changed", "new", "gone", "looks", "symptom", "too_far"))
    state = models.CharField(max_length=10, choices=one_of("pending", "confirmed", "dismissed", "closed"))
    photo = models.ForeignKey(Photo, models.SET_NULL, null=True, related_name="findings")
    against = models.ForeignKey(Photo, models.SET_NULL, null=True, related_name="+")
    measures = models.JSONField(default=list)
    text = models.TextField()
    model = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["photo", "mole", "kind", "model"], name="one_finding"),)
        indexes = (models.Index(fields=["person", "state"]), models.Index(fields=["state", "added"]))


class Note(Record):
    person = models.ForeignKey(Person, models.CASCADE)
    mole = models.ForeignKey(Mole, models.CASCADE, related_name="notes")
    text = models.TextField(max_length=4000)


class Delivery(models.Model):
    """One alert on its way to one address. The row goes when it has arrived."""

    finding = models.ForeignKey(Finding, models.CASCADE)
    account = models.ForeignKey(Account, models.CASCADE, related_name="deliveries")
    address = models.CharField(max_length=64)
    """The digest of one of the account's URLs."""
    tries = models.PositiveIntegerField(default=0)
    due = models.DateTimeField(default=timezone.now, db_index=True)
