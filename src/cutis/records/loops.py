"""Tasks that repeat in the background, and what went wrong in them."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from django.db import DatabaseError, close_old_connections, connection
from django.utils import timezone

from cutis.errors import CutisError
from cutis.records.models import Setting

log = logging.getLogger("cutis")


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


def troubles() -> dict[str, str]:
    rows = Setting.objects.filter(key__startswith="trouble ")
    return {row.key.removeprefix("trouble "): row.value for row in rows}
