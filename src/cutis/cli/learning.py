"""Commands that train, run, test and describe models."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cutis.cli.output import AsJson, Cluster, Inputs, Metadata, OutPlace, running, say, show_batch, show_json, warn

if TYPE_CHECKING:
    from cutis.learn.evaluation.summary import Evaluation
    from cutis.learn.model_file import Card

Data = Annotated[list[Path], typer.Argument(help="A folder with labels.csv, a folder per class, or a table.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the method.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31, metavar="N", help="Seeds the folds and the training.")]
UseHistory = Annotated[bool, typer.Option("--history", help="Use the age, site and symptom columns too.")]
Where = Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Use only these rows.")]
Share = Annotated[float, typer.Option(help="With several raters' masks, the share that must mark a pixel.")]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Go on without rows whose files are missing or wrong.")]


def train(
    method: Annotated[str, typer.Argument(help="Such as photo-head, photo-net, outline-net or lesion-knn.")],
    data: Data,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The .cutis file to write.")],
    settings: Settings = None,
    seed: Seed = 0,
    history: UseHistory = False,
    where: Where = None,
    share: Share = 0.5,
    skip_bad: SkipBad = False,
    kind: Annotated[str, typer.Option(help="The kind of photo, for the model's card.")] = "not stated",
    as_json: AsJson = False,
) -> None:
    """Train a model on your own photos or table."""
    from cutis.jobs.datasets import Selection
    from cutis.jobs.train import train as run
    from cutis.methods import parse_settings

    with running():
        selection = Selection(parse_settings(where or []), share, skip_bad)
        card = run(method, data, out, parse_settings(settings or []), seed, history, selection, kind, warn)
    if as_json:
        show_json(asdict(card))
    else:
        _show_card(str(out), card)


def predict(
    model: Annotated[str, typer.Argument(help="A .cutis file, or a bundled model's name.")],
    inputs: Inputs,
    out: OutPlace,
    metadata: Metadata = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Run one model on photos, with no quality gate, or on a table."""
    from cutis.jobs.predict import predict_files

    with running():
        batch = predict_files(model, inputs, out, metadata, cluster)
    show_batch(batch, as_json, "results.csv")


def evaluate(
    subject: Annotated[str, typer.Argument(help="A method, module:Class, a model, or a table of predictions.")],
    data: Annotated[list[str], typer.Argument(help="As for train, on disk or under an s3:// prefix.")],
    out: OutPlace,
    others: Annotated[
        list[str] | None, typer.Option("--with", metavar="SUBJECT", help="Another to compare with.")
    ] = None,
    settings: Settings = None,
    folds: Annotated[int, typer.Option(help="Folds by person.")] = 5,
    repeats: Annotated[int, typer.Option(help="How often to deal the folds anew.")] = 1,
    test: Annotated[list[str] | None, typer.Option(metavar="DATA", help="Train once, and test on this.")] = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Break the results down by this.")] = None,
    tuning_quarter: Annotated[bool, typer.Option("--tuning-quarter", help="Keep a quarter for tuning only.")] = False,
    positive: Annotated[str | None, typer.Option(metavar="CLASS", help="The class that sensitivity is for.")] = None,
    seed: Seed = 0,
    history: UseHistory = False,
    where: Where = None,
    share: Share = 0.5,
    skip_bad: SkipBad = False,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Cross-validate a method by person, or test a model."""
    from cutis.jobs.datasets import Selection
    from cutis.jobs.evaluate import Protocol
    from cutis.jobs.evaluate import evaluate as run
    from cutis.methods import parse_settings
    from cutis.places import place

    with running():
        selection = Selection(parse_settings(where or []), share, skip_bad)
        protocol = Protocol(folds, repeats, seed, history, test, tuning_quarter, selection)
        subjects = [subject, *(others or [])]
        found = run(subjects, data, out, protocol, parse_settings(settings or []), by or (), positive, warn, cluster)
    if as_json:
        return show_json(found.as_json())
    say(f"{found.data}: {len(found.cases)} {found.noun} of {found.people} people; {found.protocol}.")
    for standing in found.standings:
        say("\n  ".join([standing.trial.name, *(f"{n:22} {figure}" for n, figure in standing.scores.figures.items())]))
    if len(found.standings) > 1:
        _show_table(found)
    say(f"See {place(out) / 'report.html'}")


def models(
    names: Annotated[list[str] | None, typer.Argument(help="Model files or names; all bundled ones if none.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show models' cards: data, terms, figures and limits."""
    from cutis.methods import BUNDLED, read_model_file

    with running():
        cards = {name: read_model_file(name).card for name in names or BUNDLED}
    if as_json:
        return show_json(
            [{"name": name, "file": str(BUNDLED.get(name, name))} | asdict(card) for name, card in cards.items()]
        )
    for name, card in cards.items():
        _show_card(name, card)


def _show_table(found: "Evaluation") -> None:
    shown = [
        m for m in ("accuracy", "balanced_accuracy", "auc", "f1", "dice") if m in found.standings[0].scores.figures
    ]
    width = max(len(standing.trial.name) for standing in found.standings)
    say("\n" + " " * width + "".join(f"{title:>19}" for title in [*shown, "seconds"]))
    for standing in found.standings:
        values = [getattr(standing.scores.figures.get(metric), "value", None) for metric in shown]
        cells = ["–" if value is None else f"{value:.3f}" for value in values] + [f"{standing.trial.seconds:.1f}"]
        say(standing.trial.name.ljust(width) + "".join(f"{cell:>19}" for cell in cells))


def _show_card(name: str, card: "Card") -> None:
    noun = "rows" if card.kind == "table" else "photos"
    lines = [f"{name}: {card.method}; input: {card.kind}"]
    lines += [f"Classes: {', '.join(card.classes)}"] * bool(card.classes)
    lines += [f"Data: {s.name}, {s.photos} {noun} of {s.people} people. {s.credit} Terms: {s.terms}" for s in card.data]
    lines += [f"Made by: {card.command}", f"Holds training cases: {'yes' if card.holds_cases else 'no'}"]
    for test, figures in card.figures.items():
        lines += [f"On {test}:", *(f"  {metric:22} {figure}" for metric, figure in figures.items())]
    say("\n  ".join(lines + card.limits) + "\n")
