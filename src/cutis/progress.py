"""Report progress from any layer. Nothing shows unless the command line asks for it."""

import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
_thread = threading.local()


@contextmanager
def shown_on_stderr() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as display:
        _thread.display = display
        try:
            yield
        finally:
            _thread.display = None


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    display: Progress | None = getattr(_thread, "display", None)
    if display is None:
        yield from items
        return
    nested = any(not task.finished for task in display.tasks)
    task = display.add_task(what, total=len(items) if isinstance(items, Sized) else total)
    for item in items:
        yield item
        display.advance(task)
    if nested:
        display.remove_task(task)
