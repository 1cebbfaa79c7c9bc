"""The models in use, and the names by which findings record them."""

from functools import lru_cache
from pathlib import Path

from django.utils import timezone

from cutis import __version__
from cutis.eczema.area_model import AreaModel
from cutis.errors import InputError
from cutis.learn.bundled import FOLDER, model_file
from cutis.learn.model import Model
from cutis.learn.model_file import ModelFile
from cutis.methods import load_model
from cutis.records import storage
from cutis.records.models import Setting, StoredModel


def version_of(*bundled: str) -> str:
    return " ".join([f"cutis@{__version__}", *(f"{name}@{model_file(name).digest[:12]}" for name in bundled)])


def store_model(name: str, content: bytes, job: str | None = None) -> StoredModel:
    """The file is loaded first, so that only a working model is kept."""
    file = ModelFile.parse(content, Path(name))
    is_eczema = isinstance(load_model(file), AreaModel)
    if not is_eczema and (not file.card.classes or file.card.kind == "table"):
        raise InputError(f"{name} is a {file.card.method} model. The app uses those that mark eczema or class photos.")
    if known := StoredModel.objects.filter(digest=file.digest).first():
        return known
    job = job or ("eczema" if is_eczema else "classes")
    stored = StoredModel(name=name[:100], digest=file.digest, method=file.card.method, job=job)
    stored.file = f"models/{stored.pk.hex}.cutis"
    with storage.storing(stored.file, content):
        stored.save()
    return stored


def file_of(stored: StoredModel) -> ModelFile:
    return ModelFile.parse(storage.read(stored.file), Path(stored.name))


@lru_cache(maxsize=3)
def loaded(stored: StoredModel) -> Model:
    return load_model(file_of(stored))


def adopted(job: str) -> StoredModel | None:
    return StoredModel.objects.filter(job=job).exclude(adopted=None).order_by("adopted").last()


def set_adopted(stored: StoredModel, in_use: bool) -> None:
    """Giving one up goes back to the one adopted before it, or to the bundled one."""
    stored.adopted = timezone.now() if in_use else None
    stored.save()


def follow_hub(published: str | None) -> None:
    """Give up each of the hub's models but the one it publishes now, and take that up again if only the hub dropped it.

    Earlier ones go too, since a home cannot tell one that was replaced from one that was rolled back.
    """
    from_hub, dropped = StoredModel.objects.filter(job="closeup"), set(Setting.read("dropped by the hub", []))
    for stored in from_hub:
        if stored.digest != published and stored.adopted:
            set_adopted(stored, False)
            dropped.add(stored.digest)
        elif stored.digest == published and published in dropped:
            set_adopted(stored, True)
            dropped.remove(published)
    Setting.write("dropped by the hub", sorted(dropped) or None)


def eczema_model() -> StoredModel:
    """The bundled model is stored too, so that a study keeps it through an upgrade."""
    known = adopted("eczema") or StoredModel.objects.filter(digest=model_file("eczema").digest).first()
    return known or store_model("Bundled eczema model", (FOLDER / "eczema.cutis").read_bytes())
