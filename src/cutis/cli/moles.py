"""Commands for following moles on wide photos."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from cutis.cli.output import AsJson, OutFolder, Photos, exit_if_failed, running, say, show_batch, show_json

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Find moles on wide photos, and compare them.")


@app.command()
def find(
    photos: Photos,
    out: OutFolder,
    mm_per_px: Annotated[float | None, typer.Option(help="The scale, if no card gives it.")] = None,
    method: Annotated[Literal["default", "sift"], typer.Option(help="`sift` is the paper's pipeline.")] = "default",
    room: Annotated[list[Path] | None, typer.Option(metavar="PHOTO", help="For sift: the empty room.")] = None,
    model: Annotated[str | None, typer.Option(metavar="FILE", help="For sift: classifies large clusters.")] = None,
    as_json: AsJson = False,
) -> None:
    """Number the moles on photos of a back, a limb or a whole person."""
    from cutis.jobs.moles import find_moles_in_files, moles_of

    with running():
        batch = find_moles_in_files(photos, out, mm_per_px, method, room or (), model)
    if as_json:
        show_json([row | {"moles": moles_of(batch, row)} for row in batch.rows])
        return exit_if_failed(batch.rows)
    show_batch(batch, False, "moles.csv")


@app.command()
def compare(
    before: Annotated[Path, typer.Argument(help="The earlier photo.", readable=False)],
    after: Annotated[Path, typer.Argument(help="The later photo.", readable=False)],
    out: OutFolder,
    mm_per_px: Annotated[float | None, typer.Option(help="The earlier photo's scale.")] = None,
    same_lesion: Annotated[bool, typer.Option("--same-lesion", help="Both are close-ups of one lesion.")] = False,
    as_json: AsJson = False,
) -> None:
    """Match the moles of two photos, and report what changed."""
    from cutis.jobs import moles

    with running():
        comparison = moles.compare_files(before, after, out, mm_per_px, same_lesion)
    if as_json:
        return show_json(moles.as_json(comparison))
    for number, pair in enumerate(comparison.findings, 1):
        say(f"Mole {number}: {pair.change or pair.status}.")
    counts = ", ".join(f"{n} {status}" for status, n in Counter(pair.status for pair in comparison.moles).items())
    say(f"{comparison.reason or (counts or 'No moles were found') + '.'} See {out / 'report.html'}")
