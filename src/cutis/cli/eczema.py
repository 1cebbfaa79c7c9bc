"""Commands for hand eczema."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from cutis.cli.output import (
    AsJson,
    Cluster,
    Inputs,
    OutFolder,
    OutPlace,
    Photos,
    exit_if_failed,
    running,
    say,
    show_batch,
    show_json,
)

Model = Annotated[str, typer.Option(metavar="FILE", help="A patch-head or eczema-svm model.", show_default=False)]
Strokes = Annotated[
    Path | None, typer.Option(metavar="PNG", help="Eczema painted red and other skin green; or a folder of STEM.png.")
]


def eczema(
    photos: Inputs,
    out: OutPlace,
    side: Annotated[Literal["palm", "back"] | None, typer.Option(help="Recognised if not given.")] = None,
    model: Model = "eczema",
    strokes: Strokes = None,
    exact: Annotated[bool, typer.Option("--exact", help="Run an SVM at every pixel, which is slow.")] = False,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Find eczema, and measure its share of the skin."""
    from cutis.jobs.eczema import eczema_files

    with running():
        batch = eczema_files(photos, out, side, model, strokes, exact, cluster)
    show_batch(batch, as_json, "report.html")


def hecsi(
    photos: Photos,
    out: OutFolder,
    grades: Annotated[Path | None, typer.Option(metavar="TABLE", help="The signs, and any extents typed over.")] = None,
    earlier: Annotated[str | None, typer.Option(help="An earlier visit's hecsi.json, or its total.")] = None,
    model: Model = "eczema",
    strokes: Strokes = None,
    as_json: AsJson = False,
) -> None:
    """Score one visit from the palms and backs of both hands."""
    from cutis.jobs.eczema import hecsi_visit

    with running():
        batch, score = hecsi_visit(photos, out, grades, earlier, model, strokes)
    if as_json:
        show_json(asdict(score) | {"photos": batch.rows})
    else:
        for name, area in score.areas.items():
            state = "confirmed" if area.confirmed else "proposed"
            say(f"{name}: " + ("missing" if area.extent is None else f"extent {area.extent}, {state}"))
        total = f"No total yet: fill in {out / 'grades.csv'} and pass it as --grades."
        if score.total is not None:
            total = f"HECSI {score.total}: {score.band}." + (
                "" if score.change is None else f" Change: {score.change:+}."
            )
        say("\n".join([*score.flags, total, f"See {out / 'report.html'}"]))
    exit_if_failed(batch.rows)


def consensus(
    masks: Annotated[Path, typer.Argument(metavar="MASK_DIR", help="Masks named CASE__RATER.png, or RATER/CASE.png.")],
    out: OutFolder,
    share: Annotated[float, typer.Option(help="The least share of a case's raters that must mark a pixel.")] = 0.5,
    staple: Annotated[bool, typer.Option("--staple", help="Weigh raters by their skill instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """Merge raters' masks, and measure how well they agree."""
    from cutis.jobs.consensus import consensus_files
    from cutis.learn.model_file import Figure

    with running():
        summary = consensus_files(masks, out, share, staple)
    if as_json:
        show_json(summary)
    else:
        for name, found in summary["metrics"].items():
            say(f"{name:18} {Figure(found['value'], found['low'], found['high'])} on {found['cases']} cases")
        say(f"See {out / 'report.html'}")
    exit_if_failed(summary["cases"])
