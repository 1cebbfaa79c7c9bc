"""A hub learns from what homes contribute, and hands them the model."""

import hashlib
import itertools
from uuid import UUID

from cutis.home import sync
from cutis.photo.drawing import encode
from cutis.records import moles, people, photos, versions, worker
from cutis.records.models import Person, Photo
from cutis.synthetic.lesions import draw_lesion

from .hubs import call, on_hub, until


def test_a_retrained_model_reaches_the_second_home_and_a_worse_one_is_not_published(new_hub, other_home):
    hub = new_hub()
    sync.connect(hub.url, token := hub.add_home("first"))
    _, second = other_home(hub, hub.add_home("second"))
    learnt_from = []

    def retrain():
        sync.sync()
        key = hub.ask("Training.objects.create().pk")
        return until(lambda: hub.ask(f"Training.objects.exclude(state='waiting').filter(pk={key!r}).values().first()"))

    def add_closeup(person, seed, diagnosis):
        drawn = draw_lesion(seed, (320, 240), diameter_mm=9, irregularity=1.0 if diagnosis == "melanoma" else 0.1)
        mole = moles.add_mark(person, "mole", "")
        photo = photos.add_photo(person, "a.jpg", encode(drawn.pixels, ".jpg"), kind="closeup", mole=mole)
        photos.set_diagnosis(photo, diagnosis, "Dr Drawn")
        return photo

    def ids(held_out):
        keys = (UUID(int=number) for number in itertools.count(1))
        return (key for key in keys if (hashlib.sha256(key.bytes).digest()[0] % 3 == 0) == held_out)

    training_set = list(zip(["melanoma"] * 34 + ["nevus"] * 16, ids(held_out=False), strict=False))
    held_set = list(zip(["melanoma", "nevus"] * 11, ids(held_out=True), strict=False))
    for seed, (diagnosis, key) in enumerate(training_set + held_set):
        person = people.save_person(Person(id=key, name=f"P{seed}", contributes=True))
        photo = add_closeup(person, seed, diagnosis)
        if seed == 0:  # the rest are spared the analysis, and take its window
            worker.analyse_waiting()
            result = Photo.objects.get().result
            assert "Too few" in retrain()["message"]
        photo.state, photo.result = "ok", result
        photo.save()
        learnt_from += [photo] * (seed < len(training_set))
    for seed, (owner, diagnosis) in enumerate([(person, ""), (people.save_person(Person(name="No")), "nevus")], 100):
        photo = add_closeup(owner, seed, diagnosis)
        photo.state, photo.result = "ok", result
        photo.save()

    training = retrain()
    assert training["message"] == "Published."
    assert len(on_hub(hub, token, ["contribution"])) == 72 and on_hub(hub, token) == {}
    published = call(hub, token, "state").json()["model"]
    assert second("sync.sync()")["model"] and second("versions.adopted('closeup').digest") == published
    assert other_home(hub, hub.add_home("new"))[0]["model"] == sync.sync()["model"] == f"photo-head@{published[:12]}"
    file = versions.file_of(stored := versions.adopted("closeup"))
    assert not file.card.holds_cases and len(file.fingerprints) == 0
    photo = add_closeup(person, 200, "")
    worker.analyse_waiting()
    assert stored.version in Photo.objects.get(pk=photo.pk).model

    for photo in learnt_from:
        photos.set_diagnosis(photo, "nevus" if photo.diagnosis == "melanoma" else "melanoma", "Dr Wrong")
    training = retrain()
    assert training["message"].startswith("Not published") and training["model_id"] is None
    assert second("sync.sync()")["model"] is None and second("versions.adopted('closeup').digest") == published

    versions.set_adopted(stored, False)
    assert sync.sync()["model"] is None and versions.adopted("closeup") is None
