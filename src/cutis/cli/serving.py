"""Commands that run the app and look after its data."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from cutis.cli.output import AsJson, running, say, show_json
from cutis.errors import UsageError

Data = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="The data folder; by default one in your profile.")
]
Port = Annotated[int, typer.Option(min=0, max=65534, metavar="N", help="A phone uses the next one.")]
PORT = 8570


def serve(
    data: Data = None,
    port: Port = PORT,
    hub: Annotated[bool, typer.Option("--hub", help="Be a hub that homes sync with.")] = False,
    host: Annotated[str, typer.Option(help="Beyond loopback it needs CUTIS_ORIGIN, and serves HTTPS.")] = "127.0.0.1",
    certificate: Annotated[
        Path | None, typer.Option(exists=True, metavar="PEM", help="A key and its certificate.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Start the app."""
    from cutis.records import site
    from cutis.web.settings import for_serving

    with running():
        folder = site.data_folder(data)
        site.open_data(folder, **for_serving(folder, is_hub=hub))
    run_app(host, port, certificate, as_json)


def run_app(
    host: str, port: int, certificate: Path | None, as_json: bool, enter: str = "", browse: bool = True
) -> None:
    import webbrowser

    from django.conf import settings

    from cutis.web import server

    def ready(address: str, first_link: str | None) -> None:
        link = first_link or (enter and address + enter)
        if as_json:
            show_json({"url": address, "link": link or None, "data": str(settings.DATA_FOLDER)}, indent=None)
        else:
            say(f"Cutis runs at {address}, with its data in {settings.DATA_FOLDER}. Ctrl-C stops it.")
            say(f"{'Make the first account' if first_link else 'Enter'} with this one-time link: {link}" * bool(link))
        if (
            browse
            and sys.stdout.isatty()
            and (os.name == "nt" or sys.platform == "darwin" or os.environ.get("DISPLAY"))
        ):
            webbrowser.open(link or address)

    with running(progress=False):
        server.serve(host, port, certificate, ready)
    leave_now()


def leave_now() -> None:
    """Every task survives a kill, and a thread in the middle of a network can crash an orderly exit."""
    sys.stdout.flush()
    os._exit(0)


def open_existing(data: Path | None) -> None:
    from cutis.records import site

    if not (site.data_folder(data) / "secret-key").exists():
        raise UsageError(f"{site.data_folder(data)} is no data folder. Check --data, or start `cutis serve` first.")
    site.open_data(data)


def backup(
    file: Annotated[Path, typer.Argument(help="The zip to write.")], data: Data = None, as_json: AsJson = False
) -> None:
    """Write all of the app's data to one file. The app may be running."""
    with running():
        if file.exists():
            raise UsageError(f"{file} exists. Name a new file.")
        open_existing(data)
        from cutis.records import backup

        written = backup.write(file)
    show_json(written) if as_json else say(
        f"Wrote {file}. People: {written['people']}. Photos: {written['photos']}. It is not encrypted."
    )


def restore(
    file: Annotated[Path, typer.Argument(help="A zip from `cutis backup`.", readable=False)],
    data: Data = None,
    replace: Annotated[bool, typer.Option("--replace", help="Back up the data that is there, and replace it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Restore a backup into an empty data folder."""
    from cutis.records import site

    with running():
        site.configure(site.data_folder(data))
        from cutis.records import backup

        with site.alone():
            done = backup.restore(file, replace)
    kept = f" What was there is in {done['replaced_data']}." * bool(done["replaced_data"])
    show_json(done) if as_json else say(f"Restored. People: {done['people']}. Files: {done['files']}.{kept}")


def reset_password(
    name: Annotated[str, typer.Argument(help="The account.")], data: Data = None, as_json: AsJson = False
) -> None:
    """Make a one-time link that sets an account's password."""
    with running():
        open_existing(data)
        from cutis.records import accounts

        if (account := accounts.named(name)) is None:
            raise UsageError(f'There is no account "{name}".')
        path = accounts.make_link(account.role, account)
    show_json({"path": path}) if as_json else say(
        f"Open this on the app's address, such as http://127.0.0.1:{PORT}{path}"
    )
