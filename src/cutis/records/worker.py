"""Background work. Each task's state is on its own row, so a kill loses nothing and no queue can disagree."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from django.db import DatabaseError, close_old_connections, connection, transaction
from django.db.models import F, Q
from django.utils import timezone

from cutis.errors import CutisError, InputError
from cutis.records import photos
from cutis.records.models import Photo, Setting
from cutis.records.outcomes import Save, refusal

log = logging.getLogger("cutis")
_SUSPECT_AFTER = 3
_SEE_A_DOCTOR = "If it concerns you, see a doctor without waiting."


def analyse_next() -> bool:
    """Whether there was a photo. Its result and its new state commit together, so it counts once."""
    waiting = Photo.objects.filter(state="waiting")
    # Someone is waiting for an upload; and a photo that keeps bringing Cutis down must not block the rest.
    last = Q(attempts__gte=_SUSPECT_AFTER), Q(source="import")
    if (photo := waiting.alias(suspect=last[0], bulk=last[1]).order_by("suspect", "bulk", "taken").first()) is None:
        return False
    from cutis.records.clinic.visits import analyse_hand
    from cutis.records.closeups import analyse_closeup
    from cutis.records.following import analyse_wide

    def commit(save: Save) -> None:
        with transaction.atomic():
            if current := waiting.select_for_update().filter(pk=photo.pk, revision=photo.revision).first():
                save(current)
                current.analyses += 1
                current.save()

    waiting.filter(pk=photo.pk).update(attempts=F("attempts") + 1)
    try:
        commit({"wide": analyse_wide, "closeup": analyse_closeup, "hand": analyse_hand}[photo.kind](photo))
    except (InputError, FileNotFoundError) as error:
        commit(refusal(f"{error} {_SEE_A_DOCTOR}", "error"))
    except (CutisError, OSError, DatabaseError):
        raise  # not this photo's fault: no weights yet, or a full disk
    except Exception as error:
        log.exception("Photo %s could not be analysed", photo.pk)
        commit(refusal(f"Cutis failed on this photo ({error!r}). {_SEE_A_DOCTOR}", "error"))
    return True


def analyse_waiting() -> None:
    while analyse_next():
        pass


class Loop(threading.Thread):
    """Repeats a task until stopped. A task that returns True runs again at once; a failure shows in the app."""

    def __init__(
        self, name: str, task: Callable[[], object], every: timedelta, wake: threading.Event | None = None
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._task, self._every_s, self._wake, self._stopped = (
            task,
            every.total_seconds(),
            wake or threading.Event(),
            False,
        )

    def run(self) -> None:
        shown: str | None = "unknown"
        while not self._stopped:
            self._wake.clear()
            close_old_connections()
            again, trouble = False, None
            try:
                again = self._task() is True
            except Exception as error:
                trouble = str(error)
                if trouble != shown:
                    log.warning("%s: %s", self.name, error, exc_info=not isinstance(error, CutisError | OSError))
            try:
                if trouble != shown:
                    Setting.write(
                        f"trouble {self.name}", trouble and f"{timezone.localtime():%Y-%m-%d %H:%M}: {trouble}"
                    )
                    shown = trouble
            except DatabaseError:
                shown = "unknown"
            if not again:
                self._wake.wait(max(self._every_s, 10 * bool(trouble)))
        connection.close()

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()


def analysis_loop() -> Loop:
    return Loop("Analysis", analyse_next, timedelta(seconds=1), photos.arrived)


def troubles() -> dict[str, str]:
    rows = Setting.objects.filter(key__startswith="trouble ")
    return {row.key.removeprefix("trouble "): row.value for row in rows}
