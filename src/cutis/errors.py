"""The errors that Cutis shows to people, as opposed to faults in Cutis itself."""


class CutisError(Exception):
    """Something the user can mend. The message names the thing and the cause."""


class InputError(CutisError):
    """A photo, table, mask or model file could not be read."""


class UsageError(CutisError):
    """An option or setting is wrong, or an extra is not installed."""
