"""Report progress from any layer. Nothing shows unless the command line asks for it."""

import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")
_thread = threading.local()


@contextmanager
def shown_on_stderr() -> Iterator[None]:
    with ExitStack() as stack:
        _thread.open_display = cache(lambda: stack.enter_context(_display()))
        try:
            yield
        finally:
            _thread.open_display = None


def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True), redirect_stdout=False)


def track(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    total = len(items) if isinstance(items, Sized) else total
    if total == 1 or (open_display := getattr(_thread, "open_display", None)) is None:
        yield from items
        return
    display: Progress = open_display()
    nested = any(not task.finished for task in display.tasks)
    task = display.add_task(what, total=total)
    for item in items:
        yield item
        display.advance(task)
    if nested:
        display.remove_task(task)
