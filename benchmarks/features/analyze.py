"""Lesion photos: one, a batch, the start of the command, and an upload."""

import re
import subprocess
import sys
from functools import cache

import cutis
from benchmarks import app, pytorch
from benchmarks.cases import COMMAND, LIBRARY, OUT, WEB, Call, Command, Floor, Peer, Trial, case, cores, cutis_command
from benchmarks.inputs import decoding, files_in, megapixels


@cache
def _drawn(given, diameter_mm=12):
    from cutis.synthetic.lesions import draw_lesion

    size = (4032, 3024) if diameter_mm < 1 else given.size(4032, 3024)
    return draw_lesion(given.seed, size, 40, diameter_mm, irregularity=0.5).pixels


def _classified(paths):
    """A photo that is turned away takes less time, so it must not stand for the rest."""
    return next(path for path in paths if cutis.analyze(path).label)


def _one_drawn(given, diameter_mm=12, kind="auto"):
    path = given.jpeg(pixels := given.enlarged(_drawn(given.usual, diameter_mm)))
    return Trial(f"{megapixels(pixels)}, drawn", Call(cutis.analyze, _classified([path]), kind), [decoding([path], 4)])


@case("one photo", LIBRARY)
def one_photo(given):
    return _one_drawn(given)


@case("one photo, as dermoscopy", LIBRARY, inline=True, grows=False)
def as_dermoscopy(given):
    return _one_drawn(given, kind="dermoscopy")


@case("a lesion a fiftieth of the width", LIBRARY, inline=True, grows=False)
def from_afar(given):
    return _one_drawn(given, diameter_mm=0.8)


def _started(given, size, path):
    networks = (sys.executable, "-m", "benchmarks.networks")
    Command(*networks, "record", path, folder := given.new_folder())()
    load = (*networks, "load", folder, cores())
    floors = [
        Floor("importing its libraries and opening its networks", Command(*load, *_libraries(given, path)), 1.5),
        Floor("the same with only the seven main libraries", Command(*load)),
    ]
    return Trial(size, cutis_command("analyze", path, "--out", OUT), floors)


def _libraries(given, path):
    """Every module but Cutis's own that the command has imported when it ends."""
    program = "import sys, cutis.cli; cutis.cli.app(standalone_mode=False); print(*sys.modules)"
    words = [sys.executable, "-c", program, "analyze", path, "--out", given.new_folder()]
    names = subprocess.check_output(words, text=True).splitlines()[-1].split()
    return [name for name in names if not re.match(r"cutis|_|cython|cv2\.|.*\._", name)]


@case("one real photo", COMMAND, grows=False, rounds=9)
def start_on_real_photo(given):
    return _started(given, "a phone close-up, reduced", _classified(given.real("pad-ufes-20/images/*")))


@case("one photo", COMMAND, grows=False, cold=False, rounds=9)
def start_on_large_photo(given):
    return _started(given, f"{megapixels(_drawn(given))}, drawn", given.jpeg(_drawn(given)))


@case("`--help`", COMMAND, grows=False, cold=False, rounds=5)
def help_text(given):
    return Trial("", cutis_command("--help"), [Floor("a bare Python start", Command(sys.executable, "-c", "pass"), 10)])


def _batch(size, folder):
    paths = files_in(folder)
    rivals = [
        Peer(name, Call(pytorch.analyze, paths, OUT, tuned), goal, warm_up=Call(pytorch.analyze, paths[:2], OUT, tuned))
        for name, tuned, goal in [
            ("Pillow and PyTorch, a plain loop", False, 2),
            ("Pillow and PyTorch, tuned", True, None),
        ]
    ]
    return Trial(f"{len(paths)} {size}", Call(cutis.analyze_files, [folder], OUT), rivals)


def _real_folder(given, usual):
    """Close-ups and dermoscopy in turn."""
    pairs = zip(given.real("pad-ufes-20/images/*"), given.real("isic2017-val512/images/*"), strict=False)
    return given.copies([path for pair in pairs for path in pair], given.count(usual))


@case("a batch of large photos", LIBRARY, is_batch=True, cold=False)
def large_batch(given):
    pixels = _drawn(given.usual)
    turned = [given.jpeg(pixels[::down, ::across]) for down in (1, -1) for across in (1, -1)]
    return _batch(f"of {megapixels(pixels)}, drawn", given.copies(turned, given.count(6)))


@case("a batch of real photos", LIBRARY, is_batch=True)
def real_batch(given):
    return _batch("photos", _real_folder(given, 10))


@case("a batch of real photos", COMMAND, is_batch=True, cold=False)
def real_batch_command(given):
    paths = files_in(folder := _real_folder(given, 4))
    return Trial(f"{len(paths)} photos", cutis_command("analyze", folder, "--out", OUT), [decoding(paths)])


def _upload_closeups(folder, path, count):
    for _ in range(count):
        person = app.new_person(folder)
        app.upload_to_result(folder, person, app.url("add_closeup", person.moles.create(number=1)), path)


@case("upload to result", WEB, is_batch=True)
def upload(given):
    path, count = given.jpeg(pixels := _drawn(given.usual)), given.count(1)
    job = Call(_upload_closeups, app.data_folder(given), path, count)
    return Trial(f"{count} of {megapixels(pixels)}, drawn", job, [decoding([path])])
