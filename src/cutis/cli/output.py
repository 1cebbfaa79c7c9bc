"""What all commands share: progress, errors, exit status and `--json`."""

import gc
import json
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cutis.errors import CutisError, UsageError
from cutis.progress import shown_on_stderr

if TYPE_CHECKING:
    from cutis.batch import Batch


def _on_this_machine(out: Path) -> Path:
    if out.parts[:1] == ("s3:",):
        raise typer.BadParameter("only analyze, eczema, predict and evaluate write to S3.")
    return out


AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON, and nothing else.")]
OutFolder = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="The folder for the results.", callback=_on_this_machine)
]
# These two are text, since a Path would turn `s3://` into `s3:/`.
OutPlace = Annotated[str, typer.Option("--out", metavar="DIR", help="The folder or s3:// prefix for the results.")]
Inputs = Annotated[list[str], typer.Argument(help="Photos, or folders or s3:// prefixes of them.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
Metadata = Annotated[Path | None, typer.Option(metavar="TABLE", help="Age, site and symptoms, one row a photo.")]
Photos = Annotated[list[Path], typer.Argument(help="Photos, or folders of them.", readable=False)]
_LISTED = 20
_FAILURES_LISTED = 200


@contextmanager
def running(progress: bool = True) -> Iterator[None]:
    """Show progress, and turn what the user can mend into a message and an exit status."""
    gc.freeze()
    gc.enable()
    warnings.filterwarnings("ignore", module="PIL|pydicom")  # the reader reports what matters
    try:
        with ExitStack() as stack:
            if progress:
                stack.enter_context(shown_on_stderr())
                stack.enter_context(redirect_stdout(sys.stderr))  # a researcher's own method may print
            yield
    except (CutisError, OSError) as error:
        say(str(error), err=True)
        raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None


def say(text: str, err: bool = False) -> None:
    """Print text that may hold a user's file names, with nothing in it that a terminal would obey."""
    typer.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text), err=err)


def warn(text: str) -> None:
    say(f"Warning: {text}", err=True)


def show_json(value: object, indent: int | None = 1) -> None:
    typer.echo(json.dumps(value, indent=indent))


def show_batch(batch: "Batch", as_json: bool, result: str) -> None:
    if as_json:
        show_json(batch.rows)
    else:
        for row in batch.rows if len(batch.rows) <= _LISTED else []:
            if row["status"] != "error":
                say(_in_a_line(row))
        counts = Counter([row["status"] for row in batch.rows] + ["to refer" for r in batch.rows if r.get("refer")])
        say(f"{', '.join(f'{count} {status}' for status, count in counts.items())}. See {batch.out / result}")
    exit_if_failed(batch.rows)


def exit_if_failed(rows: list[dict[str, Any]]) -> None:
    if failures := [row["reason"] for row in rows if row["status"] == "error"]:
        more = [f"... and {len(failures) - _FAILURES_LISTED} more."] * (len(failures) > _FAILURES_LISTED)
        say("\n".join(failures[:_FAILURES_LISTED] + more), err=True)
        raise typer.Exit(1)


def _in_a_line(row: dict[str, Any]) -> str:
    parts = [f"{row.get('image') or 'Case ' + str(row['row'])}: {row['status']}."]
    if row.get("refer") is not None:
        parts.append("Show this to a doctor." if row["refer"] else "Keep watching it.")
    parts.append(row["reason"])
    if row.get("label"):
        parts.append(f"Closest class: {row['label']}.")
    if row.get("moles") is not None:
        parts.append(f"Moles found: {row['moles']}.")
    if "affected_percent" in row:
        parts.append(f"{row['affected_percent']:.1f}% of the skin is marked.")
    return " ".join(filter(None, parts))
