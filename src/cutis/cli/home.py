"""Commands for the smart home."""

from pathlib import Path
from typing import Annotated

import typer

from cutis.cli.output import AsJson, running, say, show_json
from cutis.cli.serving import Data, leave_now, open_existing
from cutis.errors import UsageError


def watch(
    source: Annotated[
        str | None, typer.Argument(help="A USB number, URL, video or folder; else the app's cameras.")
    ] = None,
    data: Data = None,
    pause: Annotated[bool | None, typer.Option("--pause/--resume", help="Only pause or resume all cameras.")] = None,
    as_json: AsJson = False,
) -> None:
    """Watch a camera for the skin of those who have agreed."""
    from cutis.records import site

    with running(progress=False):
        site.open_data(data) if pause is None else open_existing(data)
        from cutis.home import background, capture

        if pause is not None:
            capture.set_paused(pause)
            summary: dict[str, object] = {"paused": pause}
        else:
            summary = background.watch_alone(source, lambda status: say(status, err=True))
    show_json(summary) if as_json else say(
        ", ".join(f"{name}: {value}" for name, value in summary.items()).capitalize()
    )
    leave_now()


def sync(
    data: Data = None,
    hub: Annotated[str | None, typer.Option(metavar="URL", help="Turn sync on, with this hub.")] = None,
    token: Annotated[str | None, typer.Option(envvar="CUTIS_HUB_TOKEN", help="This home's, from the hub.")] = None,
    certificate: Annotated[Path | None, typer.Option(exists=True, metavar="PEM", help="A self-signed hub's.")] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Fetch this home into an empty data folder.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace what the hub holds of this home.")] = False,
    as_json: AsJson = False,
) -> None:
    """Send what changed to the hub, and fetch its newest model."""
    from cutis.records import site

    with running():
        if (hub and not token) or (restore and overwrite):
            raise UsageError("--hub needs --token, and --restore excludes --overwrite.")
        site.open_data(data) if hub else open_existing(data)
        from cutis.home import sync

        if hub and token:
            sync.connect(hub, token, certificate.read_text("ascii", "ignore") if certificate else "")
        done = sync.restore() if restore else sync.sync(overwrite)
    show_json(done) if as_json else say(
        ", ".join(f"{name}: {value or 'none'}" for name, value in done.items()).capitalize()
    )
