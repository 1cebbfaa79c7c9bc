"""The manual's examples run, its commands exist, its links lead somewhere, and its made pages are current."""

import re
import runpy
import shlex
import shutil
from dataclasses import replace
from glob import glob
from pathlib import Path

import numpy as np
import pytest
import typer.main
from PIL import Image
from typer.testing import CliRunner

import cutis
from cutis.cli import app
from cutis.methods import METHODS, make_method, parse_settings
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.lesions import draw_lesion
from cutis.synthetic.moles import draw_back, plant

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These promise to run in an empty folder.
WALKS = ("guide-clinic.md", "guide-research.md")
QUICK = "analyze card consensus demo differential eczema hecsi models moles predict train".split()
# A block that names a host or the public data, starts a server or trains for long is only parsed.
NOT_RUN = re.compile(r"://|cluster|\$|--app|-cnn|-net|vgg16|eczema-svm")


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    """Each fenced block's language, the file that it stands for, and its text."""
    return re.findall(r"^ *```(\w+) ?(\S*)\n(.*?)```", text_of(page), re.DOTALL | re.MULTILINE)


def examples(page):
    return [code for language, _, code in blocks(page) if language == "python"]


def commands(code):
    """The arguments of each `cutis` line, with what is optional put in."""
    lines = re.findall(r"^ *(?:\w+=\S+ +)*cutis (.*)", re.sub(r"\\\n|\[|\]", "", code), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def shell_commands(page):
    return [words for language, _, code in blocks(page) if language == "sh" for words in commands(code)]


def quick_commands(page, code):
    """Folds are slow, so only a walk runs `evaluate`."""
    quick = [*QUICK, "evaluate"] if page.name in WALKS else QUICK
    return [] if NOT_RUN.search(code) else [words for words in commands(code) if words[0] in quick]


def each_page(has=bool):
    return pytest.mark.parametrize("page", list(filter(has, PAGES)), ids=lambda page: page.name)


def parser_of(words):
    """The command that the words name, and the words that are left."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    return command, words


@pytest.fixture(scope="module")
def samples(tmp_path_factory, mole, drawn_set, drawn_hands):
    """Every file that the examples name."""
    folder, rng, (skin, moles) = tmp_path_factory.mktemp("samples"), np.random.default_rng(0), draw_back(1)
    later = [replace(moles[0], diameter_px=1.4 * moles[0].diameter_px), *moles[1:]]
    hand = np.asarray(Image.open(drawn_hands / "images/0.png"))
    photos = {
        "mole.jpg mole-january.jpg dermoscopy/a.jpg new-photos/a.jpg": mole.pixels,
        "mole-june.jpg": draw_lesion(seed=5, size=(480, 360), diameter_mm=9).pixels,
        "january.jpg back.jpg": rephotograph(plant(skin, moles), rng, 0.2).pixels,
        "june.jpg arm.jpg": rephotograph(plant(skin, later), rng, 0.2).pixels,
        "hand.jpg hand.png visit-2/right-palm.png": hand,
    }
    for names, pixels in photos.items():
        for name in names.split():
            (folder / name).parent.mkdir(exist_ok=True)
            Image.fromarray(pixels).save(folder / name, quality=95)
    for name, source in {"my-data": drawn_set, "my-hands": drawn_hands, "masks": drawn_hands / "masks"}.items():
        shutil.copytree(source, folder / name)
    for _, name, text in blocks(ROOT / "docs/guide-clinic.md"):
        if name:
            (folder / name).write_text(text)
    (folder / "patients.csv").write_text("image,age,site\na.jpg,54,back")
    rows = [f"{n % 4},{n % 2 * 2 + n // 20},{('lichen planus', 'psoriasis')[n % 2]}" for n in range(40)]
    (folder / "diagnosed.csv").write_text("\n".join(["erythema,scaling,diagnosis", *rows]))
    (folder / "new-cases.csv").write_text("erythema,scaling\n2,3")
    return folder


@pytest.fixture
def folder(page, tmp_path, monkeypatch, samples):
    monkeypatch.chdir(tmp_path)
    if page.name not in WALKS:
        shutil.copytree(samples, tmp_path, dirs_exist_ok=True)


@each_page(lambda page: page.name not in WALKS and any(not NOT_RUN.search(code) for code in examples(page)))
def test_python_examples_run(page, folder, capsys):
    exec("\n".join(code for code in examples(page) if not NOT_RUN.search(code)), {})
    assert re.search(r"nevus|, 5\)|, 14\)|larger .* confirmed", capsys.readouterr().out)


def test_the_example_of_ones_own_method(tmp_path, monkeypatch, drawn_set):
    monkeypatch.chdir(tmp_path)
    Path("from_the_docs.py").write_text(examples(ROOT / "docs/training.md")[0])
    assert cutis.evaluate("from_the_docs:MeanColour", drawn_set, "out").standings[0].scores.figures["auc"].value > 0


@each_page(lambda page: page.name != "cluster.md" and any(quick_commands(page, code) for *_, code in blocks(page)))
def test_quick_commands_run_in_order_and_print_what_is_shown(page, folder):
    printed = ""
    for language, name, code in blocks(page):
        if name:
            Path(name).write_text(code)
        elif language == "python" and page.name in WALKS:
            exec(code, {})
        elif language == "text" and page.name in WALKS:
            assert code.strip() in printed
        for words in quick_commands(page, code) if language == "sh" else []:
            expanded = [path for word in words for path in (sorted(glob(word)) if "*" in word else [word])]
            done = CliRunner().invoke(app, expanded, catch_exceptions=False)
            assert done.exit_code == 0, (words, done.output)
            assert "--out" not in words or Path(words[words.index("--out") + 1]).exists()
            printed = done.output


@each_page(shell_commands)
def test_every_command_parses(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in shell_commands(page):
        for word in words:
            if word.endswith(".pem"):
                Path(word).touch()
        command, rest = parser_of(words)
        given = command.make_context(command.name, rest).params  # which runs nothing
        first = given.get("method") if words[0] == "train" else given.get("subject")
        for subject in filter(None, [first, *(given.get("others") or ())]):
            name, *settings = subject.split(",")
            settings += (given.get("settings") or ()) if subject is first else ()
            if settings or name in METHODS or words[0] == "train":
                make_method(name, parse_settings(settings))


@each_page(lambda page: "`cutis " in text_of(page))
def test_commands_in_the_text_have_their_options(page):
    for span in re.findall(r"`cutis ([^`]+)`", text_of(page)):
        command, rest = parser_of(span.split())
        options = {"--help", *(option for param in command.params for option in param.opts + param.secondary_opts)}
        assert {word for word in rest if word.startswith("--")} <= options, span


@each_page()
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_readme_leads_to_every_page():
    assert {page.name for page in PAGES[1:]} == set(re.findall(r"docs/([\w-]+\.md)", text_of(PAGES[0])))


def test_the_scripts_and_modules_that_are_named_exist():
    named = {name for page in PAGES for name in re.findall(r"[`\s]([a-z_]+/[a-z_/]+\.py)", text_of(page))}
    assert named
    assert [name for name in named if not (ROOT / name).exists() and not (ROOT / "src/cutis" / name).exists()] == []


def test_every_environment_variable_is_listed():
    used = {name for file in (ROOT / "src").rglob("*.py") for name in re.findall(r'"(CUTIS_\w+)"', text_of(file))}
    assert used and used <= set(re.findall(r"CUTIS_\w+", text_of(ROOT / "docs/environment.md")))


def test_the_reference_is_current():
    for page, text in runpy.run_path(str(ROOT / "scripts/make_reference.py"))["pages"]().items():
        assert text_of(page) == text, "Run: python scripts/make_reference.py"
