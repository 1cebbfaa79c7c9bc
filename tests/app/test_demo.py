from cutis.records import demo
from cutis.records.models import Finding, Mole, Visit


def test_the_demos_household_has_the_moles_that_were_drawn_and_one_alert():
    """One round's skin mask steps over the edge of the back, where a speck of backdrop must not pass for a mole."""
    demo.fill()
    assert Mole.objects.filter(pose="upper-back").count() == 16
    assert [finding.kind for finding in Finding.objects.filter(state="confirmed")] == ["changed"]
    assert Visit.objects.get().views.filter(photo__state="ok").count() == 4
