from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from cutis.lesions.analysis import analyze
from cutis.photo.drawing import encode
from cutis.records import closeups, moles, people, photos, worker
from cutis.records.models import Person
from cutis.synthetic.lesions import draw_lesion


def test_only_a_later_closeup_can_dismiss_a_worrying_one(monkeypatch):
    # The classifier is unsure of most drawings, and so refers them. Here the wider photo alone is referred.
    monkeypatch.setattr(closeups, "analyze", lambda p, **given: replace(analyze(p, **given), refer=p.width > 320))
    mole = moles.add_mark(people.save_person(Person(name="Ada")), "mole", "")

    def state_after(days_ago, width):
        content, taken = encode(draw_lesion(0, (width, 240)).pixels, ".jpg"), timezone.now() - timedelta(days_ago)
        photos.add_photo(mole.person, "a.jpg", content, kind="closeup", mole=mole, taken=taken)
        worker.analyse_waiting()
        return mole.findings.get(kind="looks").state

    assert [state_after(10, 328), state_after(300, 320), state_after(0, 312)] == ["pending", "pending", "dismissed"]
