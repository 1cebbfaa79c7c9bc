"""Commands for people with photos to analyse."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cutis.cli.output import AsJson, Cluster, Inputs, Metadata, OutFolder, OutPlace, running, say, show_batch, show_json
from cutis.cli.serving import PORT, Port, run_app


def analyze(
    photos: Inputs,
    out: OutPlace,
    kind: Annotated[Literal["auto", "dermoscopy", "closeup"], typer.Option(help="The kind of photo.")] = "auto",
    mm_per_px: Annotated[float | None, typer.Option(help="The scale, if no card or DICOM file gives it.")] = None,
    metadata: Metadata = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Outline, measure and classify lesions, and write a report."""
    from cutis.jobs.analyze import analyze_files

    with running():
        batch = analyze_files(photos, out, kind, mm_per_px, metadata, cluster)
    show_batch(batch, as_json, "report.html")


def card(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .pdf to print, or a .png.")] = Path("cutis-card.pdf"),
    as_json: AsJson = False,
) -> None:
    """Write the printable card that gives photos a scale and true colours."""
    from cutis.photo.card import HEIGHT_MM, WIDTH_MM, WINDOW_RADIUS_MM, save_card

    with running():
        save_card(out)
    if as_json:
        show_json({"file": str(out), "width_mm": WIDTH_MM, "height_mm": HEIGHT_MM, "window_mm": 2 * WINDOW_RADIUS_MM})
    else:
        say(f"Wrote {out}. Print it at 100%, and check that the card is {WIDTH_MM:g} mm wide.")


def demo(
    out: OutFolder = Path("cutis-demo"),
    show: Annotated[bool, typer.Option("--open/--no-open", help="Open the results in a browser.")] = True,
    app: Annotated[
        bool | None, typer.Option(help="Run the app on a drawn household; by default, in a terminal.")
    ] = None,
    port: Port = PORT + 10,
    as_json: AsJson = False,
) -> None:
    """Draw synthetic sample photos, analyse them, and open the reports and the app."""
    import sys
    import webbrowser

    from cutis.jobs.demo import run_demo

    with running():
        batches = run_demo(out)
    if as_json and not app:
        return show_json([row for batch in batches for row in batch.rows])
    for batch in () if as_json else batches:
        show_batch(batch, as_json, "report.html")
        if show and sys.stdout.isatty():
            webbrowser.open(Path(str(batch.out), "report.html").resolve().as_uri())
    if not (show and sys.stdout.isatty() if app is None else app):
        return say("`cutis demo --app` also runs the app, on a drawn household.")
    from cutis.records import site
    from cutis.web.settings import for_serving

    with running():
        folder = (out / "app").resolve()
        site.open_data(folder, own_stores=True, **for_serving(folder, is_demo=True))
        from cutis.records.demo import fill

        link = fill()
    run_app("127.0.0.1", port, None, as_json, link, show)
