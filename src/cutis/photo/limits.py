"""How large a photo may be."""

from cutis.errors import InputError

MAX_PIXELS = 260_000_000
MAX_FILE_BYTES = 1_000_000_000


def check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"the photo is {width}×{height}, or {width * height / 1e6:.0f} MP; the limit is {MAX_PIXELS // 10**6} MP"
        )
