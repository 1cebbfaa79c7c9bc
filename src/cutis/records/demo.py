"""Fill the app with a household of drawings."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.utils import timezone

from cutis.arrays import Pixels
from cutis.eczema.hecsi import AREAS, SIGNS
from cutis.photo.drawing import encode
from cutis.progress import track
from cutis.records import accounts, moles, people, photos, worker
from cutis.records.clinic import visits
from cutis.records.models import Account, Person, Round
from cutis.synthetic.camera import rephotograph
from cutis.synthetic.hands import PLACES, draw_hand
from cutis.synthetic.lesions import draw_lesion
from cutis.synthetic.moles import draw_back, plant


def fill() -> str:
    """Returns a link that logs in. A folder that is filled already stays as it is."""
    if (account := accounts.named("demo")) is None or not Person.objects.filter(
        visits__grades__has_key="palms"
    ).exists():
        account = account or Account.objects.create(name="demo", role="admin", password="!")
        Person.objects.all().delete()
        _moles(people.save_person(Person(name="Sample with moles (drawn)", born=1980), account))
        _hands(account, people.save_person(Person(name="Sample with eczema (drawn)"), account))
    return accounts.make_link("admin", account)


def _moles(person: Person) -> None:
    rng, (skin, planted) = np.random.default_rng(0), draw_back(0)
    grows = min(planted, key=lambda mole: np.hypot(mole.x - skin.shape[1] / 2, mole.y - skin.shape[0] / 2))
    for days, growth in track([(92, 1), (61, 1.04), (31, 1.09), (0, 1.3), (0, 1.3)], "Drawing rounds"):
        taken = timezone.now() - timedelta(days)
        round, _ = Round.objects.get_or_create(person=person, day=timezone.localdate(taken), finished=True)
        now = [replace(mole, diameter_px=mole.diameter_px * growth) if mole is grows else mole for mole in planted]
        pixels = rephotograph(plant(skin, now), rng, 0.35).pixels
        photos.add_photo(person, "drawn.jpg", _jpeg(pixels), kind="wide", pose="upper-back", round=round, taken=taken)
        worker.analyse_waiting()
    mark = moles.add_mark(person, "mole", "behind the left knee")
    photos.add_photo(person, "drawn.jpg", _jpeg(draw_lesion(0, irregularity=0.1).pixels), kind="closeup", mole=mark)


def _hands(account: Account, person: Person) -> None:
    visit = visits.add_visit(account, person, timezone.localdate())
    for seed, (hand, side) in enumerate(track(visits.VIEWS, "Drawing hands")):
        pixels = draw_hand(seed, patches=[(PLACES["palm"], 24)] * (side == "palm")).pixels
        visits.add_view(
            account,
            visit,
            hand,
            side,
            "drawn.jpg",
            _jpeg(pixels[:, :: 1 if (hand == "right") == (side == "palm") else -1]),
        )
    worker.analyse_waiting()
    grades = {area: dict.fromkeys(SIGNS, 0) for area in AREAS}
    visits.grade(account, visit, grades | {"palms": grades["palms"] | {"erythema": 2, "scaling": 2, "extent": 2}})


def _jpeg(pixels: Pixels) -> bytes:
    return encode(np.ascontiguousarray(pixels), ".jpg", quality=92)
