"""Write `docs/reference.md` and `docs/model-cards.md` from the code. A test fails when they are out of date."""

import inspect
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import typer.main

import cutis
from cutis.cli import app
from cutis.methods import BUNDLED, METHODS, make_method, read_model_file, settings_of

DOCS = Path(__file__).resolve().parents[1] / "docs"
MADE = "`python scripts/make_reference.py` writes this page from the code."


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def commands(group=None, path="cutis"):
    """Each command's full name and its parser."""
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def written(param, hint):
    """A parameter as it is typed."""
    if param.param_type_name == "argument":
        return (param.metavar or param.name.upper()) + "..." * (param.nargs == -1)
    if param.is_flag:
        return " / ".join(param.opts + param.secondary_opts)
    choices = [word for one in (hint, *get_args(hint)) if get_origin(one) is Literal for word in get_args(one)]
    return f"{param.opts[0]} {param.metavar or '|'.join(choices) or 'VALUE'}"


def default_of(param):
    if param.required:
        return "Required"
    if param.secondary_opts and param.default is not None:
        return f"`{(param.opts if param.default else param.secondary_opts)[0]}`"
    if param.envvar:
        return f"`${param.envvar}`"
    return "" if param.default is None or param.default is False else f"`{param.default}`"


def command_section(name, command):
    hints = get_type_hints(command.callback)
    rows = [
        (f"`{written(p, hints[p.name])}`", (p.help or "") + " May be repeated." * p.multiple, default_of(p))
        for p in command.params
        if p.opts != ["--json"]
    ]
    return [f"### {name}", command.help, table(["Argument or option", "Meaning", "Default"], rows)]


def as_typed(value):
    return ("no", "yes")[value] if isinstance(value, bool) else str(value).removesuffix(".0")


def method_row(name):
    settings = settings_of(make_method(name))
    return f"`{name}`", ", ".join(f"`{key}={as_typed(value)}`" for key, value in settings.items())


def name_row(name, thing):
    call = ""
    if not inspect.isclass(thing):
        call = f"({', '.join(inspect.signature(thing).parameters)})"
    summary = " ".join((thing.__doc__ or "").split("\n\n")[0].split())
    return f"`{name}{call}`", "" if summary.startswith(f"{name}(") else summary  # a dataclass invents a docstring


def library_section(package):
    things = {name: getattr(package, name) for name in package.__all__}
    rows = [name_row(name, thing) for name, thing in things.items() if not inspect.ismodule(thing)]
    return [f"### {package.__name__}", table(["Name", "What it is"], rows)]


def reference():
    return [
        "# Reference",
        f"Every [command](#commands), [method](#methods) and [public name](#library). See also [outputs](outputs.md), "
        f"[environment variables](environment.md) and [limits](limits.md).\n{MADE}",
        "## Commands",
        "Every command also takes `--json` and `--help`. `cutis --version` prints the version, and "
        "`cutis --install-completion` sets up your shell.",
        *(part for name, command in commands() for part in command_section(name, command)),
        "## Methods",
        "For `train` and `evaluate`. [Training and evaluating](training.md#methods) says what each is.",
        table(["Method", "Settings and defaults"], map(method_row, METHODS)),
        "## Library",
        "`help(NAME)` gives the types, defaults and formulas. Names that are not listed here may change.",
        *(part for package in (cutis, cutis.features, cutis.learn) for part in library_section(package)),
    ]


def card_section(name):
    card = read_model_file(name).card
    classes = f" Its classes are {', '.join(f'`{one}`' for one in card.classes)}." * bool(card.classes)
    return [
        f"## {name}",
        f"Method `{card.method}`; input: {card.kind}. Made by `{card.command}`.{classes}",
        table(
            ["Learned from", "Rows" if card.kind == "table" else "Photos", "People", "Terms"],
            [(f"`{one.name}`", f"{one.photos:,}", f"{one.people:,}", one.terms) for one in card.data],
        ),
        "\n".join(f"- {limit}" for limit in card.limits),
    ]


def model_cards():
    return [
        "# Model cards",
        "What each bundled model learned from, and where it falls short. [Models](models.md) says what each does and "
        f"credits the data, and [Figures](figures.md) says how well it does.\n{MADE}",
        *(part for name in BUNDLED for part in card_section(name)),
    ]


def pages():
    parts = {"reference.md": reference(), "model-cards.md": model_cards()}
    return {DOCS / name: "\n\n".join(own) + "\n" for name, own in parts.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
