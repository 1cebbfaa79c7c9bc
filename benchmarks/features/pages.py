"""A household's pages as its photos mount up."""

from datetime import timedelta
from functools import cache

from benchmarks import app
from benchmarks.cases import WEB, Call, Trial, Yardstick, case


@cache
def _household(given):
    """Four people, with weekly rounds of ten poses and eight moles in each. No files: no page reads them."""
    folder = app.data_folder(given)
    from django.db import transaction
    from django.utils import timezone

    from cutis.records.models import Mole, Photo, Sighting
    from cutis.records.poses import POSES

    poses, account = list(POSES)[:10], app.opened(folder).account
    people = list(account.people.order_by("added")) or [app.new_person(folder) for _ in range(4)]
    with transaction.atomic():
        for person in people:
            moles = list(person.moles.all()) or Mole.objects.bulk_create(
                Mole(person=person, number=number, pose=poses[number % 10]) for number in range(80)
            )
            for back in range(person.rounds.count(), given.count(13)):
                taken = timezone.now() - timedelta(7 * back)
                shared = {"person": person, "kind": "wide", "state": "ok", "width": 4000, "height": 3000}
                shared["round"] = person.rounds.create(day=taken.date(), finished=True)
                photos = {pose: Photo(pose=pose, digest=f"{back}{pose}", taken=taken, **shared) for pose in poses}
                Photo.objects.bulk_create(photos.values())
                place = {"person": person, "x": 9, "y": 9, "diameter_px": 30, "size": 1}
                Sighting.objects.bulk_create(Sighting(mole=mole, photo=photos[mole.pose], **place) for mole in moles)
    return f"{Photo.objects.count():,} photos", folder, people[0]


def _page(name, route, about, inline=True):
    def setup(given):
        size, folder, person = _household(given)
        steady = Yardstick("the cameras' page, which reads no photo", Call(app.get, folder, "/cameras"))
        return Trial(size, Call(app.get, folder, app.url(route, *about(person))), [steady])

    return case(name, WEB, inline=inline, growth_goal=1.5, outgrows_its_data=True, far=100, rounds=9)(setup)


def _latest_round(person):
    return person.rounds.latest("day")


start = _page("the start page", "start", lambda person: [], inline=False)
inbox = _page("the inbox", "inbox", lambda person: [])
a_person = _page("a person", "person", lambda person: [person])
all_photos = _page("all photos", "all_photos", lambda person: [person])
report = _page("the doctor's report", "report", lambda person: [person])
a_round = _page("a round", "round", lambda person: [_latest_round(person)])
a_pose = _page("a pose", "round_pose", lambda person: [_latest_round(person), "chest"])
a_photo = _page("a photo", "photo", lambda person: [_latest_round(person).photos.first()])
a_mole = _page("a mole", "mole", lambda person: [person.moles.first()])
