"""All the loops that run beside the pages."""

import gc
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from importlib import import_module
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone
from filelock import FileLock

from cutis.errors import CutisError, InputError, UsageError
from cutis.files import cache_in
from cutis.records import alerts, backup, storage, worker
from cutis.records.loops import Loop
from cutis.records.models import Camera, Copy, Finding, Person, Photo, Setting, Training

_RETRAIN_EVERY = timedelta(7)


def start(is_hub: bool = False) -> list[Loop]:
    # Threads that import SciPy at the same time can each see it half made.
    for name in ("records.closeups", "records.clinic.visits", "home.cameras", "home.hub"):
        import_module(f"cutis.{name}")
    gc.freeze()  # or a large page would now and then wait for a search of all that they hold
    loops = [
        worker.analysis_loop(),
        Loop("Alerts", _one_at_a_time("alerts", alerts.deliver_due), timedelta(seconds=2)),
        Loop("Training", _one_at_a_time("training", train_next), timedelta(seconds=2)),
        Loop("Tidying", lambda: tidy(is_hub), timedelta(minutes=10)),
    ]
    if not is_hub:  # its homes are its backup
        loops += [
            Loop("Backups", _one_at_a_time("backups", backup.keep_up), timedelta(seconds=30)),
            Loop("Sync", _sync, timedelta(minutes=5)),
        ]
        loops.append(Loop("Smart home", _SmartHome(), timedelta(seconds=1)))
    for loop in loops:
        loop.start()
    return loops


def _one_at_a_time(name: str, task: Callable[[], object]) -> Callable[[], object]:
    """`cutis serve` and `cutis watch` may share a folder, and must not both send one alert."""

    def locked() -> object:
        with FileLock(settings.DATA_FOLDER / f"{name}.lock"):
            return task()

    return locked


class _SmartHome:
    """Someone with only a phone never starts any of it."""

    def __init__(self) -> None:
        self._tend: Callable[[], None] | None = None

    def __call__(self) -> None:
        if self._tend is None and (Camera.objects.exists() or Setting.read("mqtt")):
            from cutis.home.cameras import Cameras

            self._tend = Cameras().tend
        if self._tend:
            self._tend()


def _sync() -> None:
    if Setting.read("hub"):
        from cutis.home.sync import sync

        sync()


def tidy(is_hub: bool = False) -> None:
    from cutis.home import capture, hub

    storage.sweep()
    capture.enforce_retention()
    SessionStore.clear_expired()
    for path in (settings.DATA_FOLDER / "arriving").iterdir():  # left by a kill
        if time.time() - path.stat().st_mtime > (86400 if path.is_dir() else 3600):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    if is_hub:
        hub.drop_unclaimed()
        recent = Training.objects.filter(study=None, added__gt=timezone.now() - _RETRAIN_EVERY)
        if not recent.exists() and Copy.objects.filter(table="contribution").exists():
            Training.objects.create()


def train_next() -> bool:
    if (training := Training.objects.filter(state="waiting").order_by("added").first()) is None:
        return False
    from cutis.home.retraining import retrain
    from cutis.records.clinic.training import train_eczema

    training.attempts += 1
    training.save(update_fields=["attempts"])
    try:
        if training.attempts > 3:
            raise CutisError("Cutis stopped three times during this training. It may need more memory.")
        # What is computed from people's photos must go when they are deleted, so none of it is cached.
        with (
            tempfile.TemporaryDirectory(dir=settings.DATA_FOLDER / "arriving") as folder,
            cache_in(Path(folder, ".cache")),
        ):
            (train_eczema if training.study_id else retrain)(training, Path(folder))
        training.state = "done"
    except CutisError as error:
        training.state, training.message = "error", str(error)
    training.save()
    return True


def watch_alone(address: str | None, report: Callable[[str], None]) -> dict[str, object]:
    """`cutis watch`: one source, or the app's cameras, with no pages. Only a video file ends by itself."""
    from cutis.home import cameras, capture
    from cutis.home.sources import Source

    source, began = Source(address) if address else None, timezone.now()
    if not Person.objects.filter(watched=True).exists():
        report("Nobody has agreed to be watched, so nothing will be kept. That is set on a person's page in the app.")
    if source and source.ends:
        cameras.watch(source, report)
        worker.analyse_waiting()
        _one_at_a_time("alerts", alerts.deliver_due)()
        tidy()
    elif source is None and not Camera.objects.exists():
        raise UsageError("Name a source, or add a camera in the app.")
    else:
        start()
        with suppress(KeyboardInterrupt):
            while True:
                try:
                    if source and not capture.is_paused():
                        cameras.watch(source, report)
                except InputError as error:
                    report(f"{error} Trying again.")
                time.sleep(2)
    kept = Photo.objects.filter(source="camera", added__gt=began).count()
    return {
        "kept": kept,
        "alerts": Finding.objects.filter(state="confirmed", added__gt=began).count(),
        "paused": capture.is_paused(),
    }
