"""What all commands share: progress, errors, exit status and `--json`."""

import json
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cutis.errors import CutisError, UsageError
from cutis.progress import shown_on_stderr

if TYPE_CHECKING:
    from cutis.batch import Batch

AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON, and nothing else.")]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results.")]
Metadata = Annotated[Path | None, typer.Option(metavar="TABLE", help="Age, site and symptoms, one row a photo.")]
_LISTED = 20


@contextmanager
def running() -> Iterator[None]:
    """Show progress, and turn what the user can mend into a message and an exit status."""
    import sys
    from contextlib import redirect_stdout

    warnings.filterwarnings("ignore", module="PIL|pydicom")  # the reader reports what matters
    try:
        with shown_on_stderr(), redirect_stdout(sys.stderr):  # a researcher's own method may print
            yield
    except (CutisError, OSError) as error:
        say(str(error), err=True)
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None


def say(text: str, err: bool = False) -> None:
    """Print text that may hold a user's file names, with nothing in it that a terminal would obey."""
    typer.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text), err=err)


def warn(text: str) -> None:
    say(f"Warning: {text}", err=True)


def show_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=1))


def show_batch(batch: "Batch", as_json: bool, result: str) -> None:
    failed = [row for row in batch.rows if row["status"] == "error"]
    for row in failed:
        say(row["reason"], err=True)
    if as_json:
        show_json(batch.rows)
    else:
        for row in batch.rows if len(batch.rows) <= _LISTED else []:
            if row["status"] != "error":
                step = {True: "Show this to a doctor.", False: "Keep watching it."}.get(row.get("refer"), "")  # type: ignore[arg-type]
                closest = f"Closest class: {row['label']}." if row.get("label") else ""
                say(" ".join(filter(None, [f"{row['image']}: {row['status']}.", step, row["reason"], closest])))
        counts = Counter(row["status"] for row in batch.rows) + Counter(
            "to refer" for r in batch.rows if r.get("refer")
        )
        say(f"{', '.join(f'{count} {status}' for status, count in counts.items())}. See {batch.out / result}")
    if failed:
        raise typer.Exit(1)
