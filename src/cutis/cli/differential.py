"""The command for clinicians with findings."""

from pathlib import Path
from typing import Annotated

import typer

from cutis.cli.output import AsJson, OutFolder, running, show_batch


def differential(
    table: Annotated[Path, typer.Argument(help="One case a row, one finding a column; or the UCI file.")],
    out: OutFolder,
    model: Annotated[str, typer.Option(metavar="FILE", help="Your own model for tables.")] = "differential",
    as_json: AsJson = False,
) -> None:
    """Rank six scaly red skin diseases from clinical and biopsy findings."""
    from cutis.jobs.differential import differential_file

    with running():
        batch = differential_file(table, out, model)
    show_batch(batch, as_json, "report.html")
