"""Analyse waiting photos. Each one's state is on its own row, so a kill loses nothing and no queue can disagree."""

from datetime import timedelta

from django.db import DatabaseError, transaction
from django.db.models import F, Q

from cutis.errors import CutisError, InputError
from cutis.records import photos
from cutis.records.loops import Loop, log
from cutis.records.models import Photo
from cutis.records.outcomes import Save, refusal

_SUSPECT_AFTER = 3
_SEE_A_DOCTOR = "If it concerns you, see a doctor without waiting."


def analyse_next() -> bool:
    """Whether there was a photo. Its result and its new state commit together, so it counts once."""
    waiting = Photo.objects.filter(state="waiting")
    # Someone is waiting for an upload; and a photo that keeps bringing Cutis down must not block the rest.
    last = Q(attempts__gte=_SUSPECT_AFTER), Q(source="import")
    if (photo := waiting.alias(suspect=last[0], bulk=last[1]).order_by("suspect", "bulk", "taken").first()) is None:
        return False
    from cutis.records.clinic.visits import analyse_hand
    from cutis.records.closeups import analyse_closeup
    from cutis.records.following import analyse_wide

    def commit(save: Save) -> None:
        with transaction.atomic():
            if current := waiting.select_for_update().filter(pk=photo.pk, revision=photo.revision).first():
                save(current)
                current.analyses += 1
                current.save()

    waiting.filter(pk=photo.pk).update(attempts=F("attempts") + 1)
    try:
        commit({"wide": analyse_wide, "closeup": analyse_closeup, "hand": analyse_hand}[photo.kind](photo))
    except (InputError, FileNotFoundError) as error:
        commit(refusal(f"{error} {_SEE_A_DOCTOR}", "error"))
    except (CutisError, OSError, DatabaseError):
        raise  # not this photo's fault: no weights yet, or a full disk
    except Exception as error:
        log.exception("Photo %s could not be analysed", photo.pk)
        commit(refusal(f"Cutis failed on this photo ({error!r}). {_SEE_A_DOCTOR}", "error"))
    return True


def analyse_waiting() -> None:
    while analyse_next():
        pass


def analysis_loop() -> Loop:
    return Loop("Analysis", analyse_next, timedelta(seconds=1), photos.arrived)
