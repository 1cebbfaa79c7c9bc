"""Backup, restore and a person's export, of photos of real skin at 2 MP."""

import os
import shutil
import zipfile
from functools import cache

from benchmarks import app
from benchmarks.cases import COMMAND, LIBRARY, OUT, WEB, Call, Floor, Trial, case, cutis_command
from benchmarks.inputs import distinct_jpegs, files_in, real_skin


def add_photos(person, pixels, count):
    from cutis.records import photos

    for content in distinct_jpegs(pixels, count):
        photos.add_photo(person, "photo.jpg", content, kind="wide", pose="chest", state="ok")


@cache
def _stored(given):
    folder, count = app.data_folder(given), given.count(30)
    person = app.opened(folder).account.people.first() or app.new_person(folder)
    add_photos(person, real_skin(given.usual, *given.size(1600, 1250)), count - person.photos.count())
    size = f"{count} photos, {sum(path.stat().st_size for path in files_in(folder / 'files')) / 1e6:.0f} MB"
    return size, folder, person


def _zip(folder, path):
    with path.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            for one in files_in(folder):
                archive.write(one)
        file.flush()
        os.fsync(file.fileno())


def _zipping(folder):
    return [Floor("zipping the photos, unchecked", Call(_zip, folder / "files", OUT))]


def _write(folder, path):
    app.opened(folder)
    from cutis.records import backup

    backup.write(path)


@case("backup", LIBRARY, is_batch=True, cold=False, outgrows_its_data=True)
def write(given):
    size, folder, _ = _stored(given)
    return Trial(size, Call(_write, folder, OUT), _zipping(folder))


@case("backup", COMMAND, is_batch=True, outgrows_its_data=True)
def write_command(given):
    size, folder, _ = _stored(given)
    return Trial(size, cutis_command("backup", OUT, "--data", folder), _zipping(folder))


@case("restore", COMMAND, is_batch=True, outgrows_its_data=True)
def restore(given):
    size, folder, _ = _stored(given)
    _write(folder, path := given.new_folder() / "backup.zip")
    floor = Floor("unzipping, unchecked and unsynced", Call(shutil.unpack_archive, path, OUT))
    return Trial(size, cutis_command("restore", path, "--data", OUT), [floor])


@case("a person's export", WEB, is_batch=True, outgrows_its_data=True)
def export(given):
    size, folder, person = _stored(given)
    return Trial(size, Call(app.get, folder, app.url("export_person", person)), _zipping(folder))
