"""The hub retrains the close-up classifier, and publishes it only if it is better."""

import hashlib
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from pydantic import ValidationError

from cutis.errors import InputError
from cutis.home.messages import Contribution
from cutis.jobs.datasets import load_data
from cutis.jobs.evaluate import figures_of
from cutis.jobs.train import model_file
from cutis.learn.embedding_cache import VIEW_PX
from cutis.learn.model_file import Figure, pack
from cutis.lesions import bundled
from cutis.lesions.classes import is_malignant, standard_name
from cutis.lesions.classifier import PhotoHead
from cutis.photo.box import Box
from cutis.photo.drawing import encode
from cutis.photo.reader import decode_photo
from cutis.records import storage, versions
from cutis.records.models import CopiedFile, Copy, Training
from cutis.tables.writer import write_table

FEWEST_PEOPLE = 10
"""Held out, with a malignant lesion and with a benign one."""
_COMPARED = ("balanced_accuracy", "malignant_sensitivity", "refer_sensitivity", "refer_specificity")


def retrain(training: Training, folder: Path) -> None:
    dataset = load_data(_gather(folder))
    trained, held = dataset.split(training=True), dataset.split(training=False)
    people = Counter(malignant for _, malignant in {(case.group, is_malignant(case.label)) for case in held})
    if min(people[True], people[False]) < FEWEST_PEOPLE or any(
        not {"melanoma", "nevus"} <= {case.label for case in part} for part in (trained, held)
    ):
        raise InputError(
            f"Too few contributions. A third of the people are held out; that needs {FEWEST_PEOPLE} with a malignant "
            f"lesion and {FEWEST_PEOPLE} with a benign one (now {people[True]} and {people[False]}), "
            "with melanomas and nevi."
        )
    method, stored = PhotoHead(), versions.adopted("closeup")
    model, current = method.fit(trained), versions.loaded(stored) if stored else bundled.classifier("closeup")
    new, old = (
        {name: figures[name] for name in _COMPARED} for figures in (figures_of(m, held) for m in (model, current))
    )
    training.figures = {
        name: {m: asdict(f) for m, f in own.items()} for name, own in {"New": new, "Current": old}.items()
    }
    training.message = shortfall(new, old) or "Published."
    if not shortfall(new, old):
        file = model_file("photo-head", method, model, trained, "contributions", "retrained by a hub", 0, "closeup")
        # A fingerprint would tell someone who has a photo that it was contributed.
        parts = {**file.parts, "fingerprints.npz": pack(fingerprints=file.fingerprints[:0])}
        card = replace(file.card, figures={f"{len(held)} photos of held-out people": new})
        assert not card.holds_cases
        replace(file, card=card, parts=parts).save(folder / "new.cutis")
        training.model = versions.store_model("Retrained", (folder / "new.cutis").read_bytes(), "closeup")
        versions.set_adopted(training.model, True)


def shortfall(new: dict[str, Figure], old: dict[str, Figure]) -> str:
    gains = {name: (new[name].value or 0) - (old[name].value or 0) for name in _COMPARED}
    if min(gains["malignant_sensitivity"], gains["refer_sensitivity"]) < 0:
        return "Not published: it misses more malignant lesions than the current model."
    if gains["refer_specificity"] < -0.02:  # or referring everyone would pass for sensitivity
        return "Not published: it refers more benign lesions than the current model."
    return "" if gains["balanced_accuracy"] > 0 else "Not published: it is no more accurate than the current model."


def _gather(folder: Path) -> Path:
    """Only what a clinician confirmed. Whether a person is held out depends on their id alone, so it never changes."""
    rows = []
    for copy in Copy.objects.filter(table="contribution").order_by("row").iterator():
        # One home's bad row, or a photo withdrawn just now, must not stop the rest.
        with suppress(ValidationError, InputError, CopiedFile.DoesNotExist, FileNotFoundError):
            given = Contribution.model_validate(copy.values)
            photo = decode_photo(
                storage.read(CopiedFile.objects.get(home=copy.home_id, digest=copy.digest).file), Path("photo")
            )
            window = Box(*given.window)
            if (
                (label := standard_name(given.diagnosis))
                and 0 <= window.left < window.right <= photo.width
                and 0 <= window.top < window.bottom <= photo.height
            ):
                (folder / f"{copy.pk}.png").write_bytes(encode(photo.view(window, VIEW_PX), ".png"))
                split = "train" if hashlib.sha256(given.person.bytes).digest()[0] % 3 else "val"
                rows.append(
                    {
                        "image": f"{copy.pk}.png",
                        "label": label,
                        "group": f"{copy.home_id} {given.person}",
                        "split": split,
                    }
                )
    if not rows:
        raise InputError("No confirmed close-ups have been contributed.")
    write_table(folder / "labels.csv", ["image", "label", "group", "split"], rows)
    return folder
