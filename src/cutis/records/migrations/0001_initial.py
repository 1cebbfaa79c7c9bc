import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Account",
            fields=[
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=60, unique=True)),
                (
                    "role",
                    models.CharField(
                        choices=[("member", "Member"), ("admin", "Admin"), ("rater", "Rater")],
                        default="member",
                        max_length=10,
                    ),
                ),
                ("is_active", models.BooleanField(default=True)),
                ("alert_urls", models.TextField(blank=True, max_length=2000)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(db_index=True, max_length=64)),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Camera",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=60)),
                ("source", models.CharField(max_length=500)),
                ("topic", models.CharField(blank=True, max_length=200, verbose_name="MQTT topic of its motion sensor")),
                ("status", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("account", models.CharField(max_length=60)),
                ("action", models.CharField(max_length=60)),
                ("person", models.UUIDField(db_index=True, null=True)),
                ("study", models.UUIDField(db_index=True, null=True)),
                ("detail", models.TextField(blank=True)),
                ("reason", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("changed", "Changed"),
                            ("new", "New"),
                            ("gone", "Gone"),
                            ("looks", "Looks"),
                            ("symptom", "Symptom"),
                            ("too_far", "Too far"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("confirmed", "Confirmed"),
                            ("dismissed", "Dismissed"),
                            ("closed", "Closed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("measures", models.JSONField(default=list)),
                ("text", models.TextField()),
                ("model", models.CharField(blank=True, max_length=200)),
            ],
        ),
        migrations.CreateModel(
            name="Home",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=60)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("installation", models.UUIDField(null=True)),
                ("batches", models.PositiveBigIntegerField(default=0)),
                ("last_batch", models.UUIDField(null=True)),
                ("seen", models.DateTimeField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Leftover",
            fields=[
                ("name", models.CharField(max_length=120, primary_key=True, serialize=False)),
                ("after", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Mole",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("number", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("mole", "Mole"),
                            ("nail", "Nail"),
                            ("sole", "Sole"),
                            ("wound", "Wound"),
                            ("rash", "Rash"),
                        ],
                        default="mole",
                        max_length=10,
                    ),
                ),
                ("pose", models.CharField(blank=True, max_length=30)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("symptoms", models.JSONField(default=list)),
                ("stands_out", models.BooleanField(default=False)),
                ("removed", models.BooleanField(default=False)),
                ("checked", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Setting",
            fields=[
                ("key", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("value", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="StoredModel",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=100)),
                ("file", models.CharField(max_length=120)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("method", models.CharField(max_length=40)),
                (
                    "job",
                    models.CharField(
                        choices=[("eczema", "Eczema"), ("classes", "Classes"), ("closeup", "Closeup")], max_length=10
                    ),
                ),
                ("adopted", models.DateTimeField(null=True)),
                ("figures", models.JSONField(default=dict)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Unsent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table", models.CharField(max_length=20)),
                ("row", models.UUIDField()),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.CharField(max_length=64)),
                ("tries", models.PositiveIntegerField(default=0)),
                ("due", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("finding", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="records.finding")),
            ],
        ),
        migrations.AddField(
            model_name="finding",
            name="mole",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="findings", to="records.mole"
            ),
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=100)),
                ("born", models.PositiveSmallIntegerField(blank=True, null=True, verbose_name="year of birth")),
                ("backed_up", models.BooleanField(default=False)),
                ("contributes", models.BooleanField(default=False)),
                ("watched", models.BooleanField(default=False)),
                ("members", models.ManyToManyField(related_name="people", to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("text", models.TextField(max_length=4000)),
                (
                    "mole",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="records.mole"
                    ),
                ),
                ("person", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="records.person")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="mole",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="moles", to="records.person"
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="person",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="findings", to="records.person"
            ),
        ),
        migrations.CreateModel(
            name="Photo",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("wide", "Wide"), ("closeup", "Closeup"), ("hand", "Hand")], max_length=10
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[("upload", "Upload"), ("import", "Import"), ("camera", "Camera")],
                        default="upload",
                        max_length=10,
                    ),
                ),
                ("pose", models.CharField(blank=True, max_length=30)),
                ("file", models.CharField(max_length=120)),
                ("digest", models.CharField(max_length=64)),
                ("width", models.PositiveIntegerField()),
                ("height", models.PositiveIntegerField()),
                ("taken", models.DateTimeField()),
                ("coin", models.JSONField(null=True)),
                ("starts_anew", models.BooleanField(default=False)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("ok", "Ok"), ("retake", "Retake"), ("error", "Error")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("result", models.JSONField(default=dict)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("analyses", models.PositiveIntegerField(default=0)),
                ("diagnosis", models.CharField(blank=True, max_length=40)),
                ("diagnosed_by", models.CharField(blank=True, max_length=100)),
                (
                    "mole",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="closeups",
                        to="records.mole",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="photos", to="records.person"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HandView",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("hand", models.CharField(choices=[("left", "Left"), ("right", "Right")], max_length=5)),
                ("side", models.CharField(choices=[("palm", "Palm"), ("back", "Back")], max_length=4)),
                ("file", models.CharField(blank=True, max_length=120)),
                ("strokes", models.JSONField(default=list)),
                ("percent", models.FloatField(null=True)),
                ("areas", models.JSONField(default=dict)),
                ("layers", models.TextField(blank=True)),
                ("person", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="records.person")),
                (
                    "photo",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="view", to="records.photo"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="finding",
            name="against",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="records.photo"
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="photo",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="findings", to="records.photo"
            ),
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("grades", models.JSONField(default=dict)),
                ("done", models.BooleanField(default=False)),
                (
                    "rater",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="ratings", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Painting",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("strokes", models.JSONField(default=list)),
                ("done", models.BooleanField(default=False)),
                (
                    "view",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="paintings", to="records.handview"
                    ),
                ),
                (
                    "rating",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="paintings", to="records.rating"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("day", models.DateField(default=django.utils.timezone.localdate)),
                ("finished", models.BooleanField(default=False)),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rounds", to="records.person"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="photo",
            name="round",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="photos", to="records.round"
            ),
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("x", models.FloatField()),
                ("y", models.FloatField()),
                ("diameter_px", models.FloatField()),
                ("diameter_mm", models.FloatField(null=True)),
                ("outline", models.JSONField(default=list)),
                ("frame", models.JSONField(default=list)),
                ("size", models.FloatField(null=True)),
                ("size_error", models.FloatField(default=0)),
                ("corrected", models.BooleanField(default=False)),
                (
                    "mole",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sightings", to="records.mole"
                    ),
                ),
                ("person", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="records.person")),
                (
                    "photo",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sightings", to="records.photo"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=100)),
                ("arms", models.JSONField(default=list)),
                ("schedule", models.JSONField(default=list)),
                ("locked", models.BooleanField(default=False)),
                ("members", models.ManyToManyField(related_name="studies", to=settings.AUTH_USER_MODEL)),
                ("model", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="records.storedmodel")),
                ("raters", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="rating",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="ratings", to="records.study"
            ),
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "role",
                    models.CharField(
                        choices=[("member", "Member"), ("admin", "Admin"), ("rater", "Rater")], max_length=10
                    ),
                ),
                ("expires", models.DateTimeField()),
                (
                    "account",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, to="records.study"),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Subject",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("code", models.CharField(max_length=30)),
                ("arm", models.CharField(blank=True, max_length=60)),
                ("consented", models.DateField(blank=True, null=True)),
                ("held_out", models.BooleanField(default=False)),
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="subject", to="records.person"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="subjects", to="records.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=60)),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tokens", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Training",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("share", models.FloatField(default=0.5)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("done", "Done"), ("error", "Error")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("message", models.TextField(blank=True)),
                ("figures", models.JSONField(default=dict)),
                (
                    "model",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="records.storedmodel"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trainings",
                        to="records.study",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("planned_day", models.PositiveIntegerField(null=True)),
                ("day", models.DateField(default=django.utils.timezone.localdate)),
                ("grades", models.JSONField(default=dict)),
                ("model", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="records.storedmodel")),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="visits", to="records.person"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="visits",
                        to="records.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="rating",
            name="visit",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="ratings", to="records.visit"
            ),
        ),
        migrations.AddField(
            model_name="handview",
            name="visit",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="views", to="records.visit"
            ),
        ),
        migrations.CreateModel(
            name="Copy",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("table", models.CharField(max_length=20)),
                ("row", models.UUIDField()),
                ("values", models.JSONField()),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("stale", models.BooleanField(default=False)),
                (
                    "home",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="copies", to="records.home"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["home", "digest"], name="records_cop_home_id_032c1c_idx"),
                    models.Index(fields=["table"], name="records_cop_table_b52b56_idx"),
                ],
                "constraints": [models.UniqueConstraint(fields=("home", "table", "row"), name="one_copy_a_row")],
            },
        ),
        migrations.CreateModel(
            name="CopiedFile",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("added", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("digest", models.CharField(max_length=64)),
                ("file", models.CharField(max_length=120)),
                ("size", models.PositiveBigIntegerField()),
                (
                    "home",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="records.home"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("home", "digest"), name="one_file_a_digest")],
            },
        ),
        migrations.AddIndex(
            model_name="mole",
            index=models.Index(fields=["person", "pose", "number"], name="records_mol_person__7d1d9d_idx"),
        ),
        migrations.AddConstraint(
            model_name="mole",
            constraint=models.UniqueConstraint(fields=("person", "number"), name="one_mole_a_number"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["person", "state"], name="records_fin_person__caee72_idx"),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(fields=["state", "added"], name="records_fin_state_53a5ad_idx"),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(fields=("photo", "mole", "kind", "model"), name="one_finding"),
        ),
        migrations.AddConstraint(
            model_name="painting",
            constraint=models.UniqueConstraint(fields=("rating", "view"), name="one_painting_a_view"),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(fields=["person", "day"], name="records_rou_person__4bfe12_idx"),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(fields=["person", "pose", "taken"], name="records_pho_person__d7ae03_idx"),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(fields=["person", "taken"], name="records_pho_person__48d803_idx"),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(fields=["state", "taken"], name="records_pho_state_ceb44b_idx"),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(fields=["source", "added"], name="records_pho_source_7ccfa5_idx"),
        ),
        migrations.AddConstraint(
            model_name="photo",
            constraint=models.UniqueConstraint(fields=("person", "digest"), name="one_copy_a_person"),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(fields=("mole", "photo"), name="one_sighting_a_photo"),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(fields=("study", "code"), name="one_subject_a_code"),
        ),
        migrations.AddConstraint(
            model_name="visit",
            constraint=models.UniqueConstraint(fields=("person", "planned_day"), name="one_visit_a_planned_day"),
        ),
        migrations.AddConstraint(
            model_name="rating",
            constraint=models.UniqueConstraint(fields=("visit", "rater"), name="one_rating_a_rater"),
        ),
        migrations.AddConstraint(
            model_name="handview",
            constraint=models.UniqueConstraint(fields=("visit", "hand", "side"), name="one_photo_a_view"),
        ),
    ]
