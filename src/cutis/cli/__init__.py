"""The command line: it parses, calls a job, and prints. Jobs are imported late, to keep help fast."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

import cutis
from cutis.cli import differential, eczema, home, learning, moles, photos, serving

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    photos.analyze,
    photos.card,
    eczema.eczema,
    eczema.hecsi,
    eczema.consensus,
    differential.differential,
    photos.demo,
    learning.train,
    learning.predict,
    learning.evaluate,
    learning.models,
    serving.serve,
    serving.backup,
    serving.restore,
    serving.reset_password,
    home.watch,
    home.sync,
):
    app.command()(command)
app.add_typer(moles.app, name="moles")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(cutis.__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Measure and classify skin conditions from photos, on your own machine.

    Cutis supports a decision and makes no diagnosis.
    """
    # Libraries make many lasting objects. Searching them for cycles, as they load and at the end, slows a short run.
    gc.disable()  # until `running`, which follows a command's imports
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has an old code page, which lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
