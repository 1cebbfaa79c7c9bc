"""What an analysis hands to the worker: a step to run inside the transaction that finishes the photo."""

from collections.abc import Callable

from cutis.records.models import Photo

Save = Callable[[Photo], None]


def refusal(reason: str, state: str = "retake") -> Save:
    def save(photo: Photo) -> None:
        photo.state, photo.reason = state, reason

    return save
