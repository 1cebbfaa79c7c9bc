"""The errors that Cutis shows to people, as opposed to faults in Cutis itself."""

from collections.abc import Iterator
from contextlib import contextmanager


class CutisError(Exception):
    """Something the user can mend. The message names the thing and the cause."""


class InputError(CutisError):
    """A photo, table, mask or model file could not be read."""


class UsageError(CutisError):
    """An option or setting is wrong, or an extra is not installed."""


@contextmanager
def naming_faults(source: object, otherwise: str = "the file is cut off or damaged") -> Iterator[None]:
    """Turn whatever a parser raises into one line that names its source."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {str(error).rstrip('.')}.") from None
    except CutisError:
        raise
    except Exception as error:  # the errors of decoders, zip, JSON and databases share no base class
        detail = f"{error} is missing" if isinstance(error, KeyError) else str(error) or type(error).__name__
        cause = getattr(error, "strerror", None) or f"{otherwise} ({' '.join(detail.split())[:300]})"
        raise InputError(f"{source}: {cause}.") from error
