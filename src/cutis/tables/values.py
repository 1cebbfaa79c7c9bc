"""Read single cells as people type them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_UNKNOWN = {"", "?", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "unk", "unknown"}
_GRADES = {"none": 0, "absent": 0, "mild": 1, "moderate": 2, "severe": 3}
_YES_NO = dict.fromkeys(["true", "yes", "y", "1", "1.0"], True) | dict.fromkeys(["false", "no", "n", "0", "0.0"], False)


def word_key(text: str) -> str:
    """`Basal cell carcinoma.` and `basal_cell_carcinoma` are one word; `A+` and `A-` are two."""
    folded = unicodedata.normalize("NFKC", text).casefold().strip().rstrip(".")
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "_", folded)


def is_unknown(text: str) -> bool:
    return word_key(text) in _UNKNOWN


def as_number(text: str) -> float | None:
    """None if unknown. Takes a decimal comma. Raises `ValueError` with the cause."""
    if is_unknown(text):
        return None
    plain = unicodedata.normalize("NFKC", text).replace("−", "-")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", plain):
        raise ValueError(f'"{text}" could be thousands or a decimal; write it without the comma')
    try:
        number = float(plain.replace(",", "."))
    except ValueError:
        number = math.nan
    # Python reads "1_0" as 10, and a footnote's mark would make 21 of "2¹".
    if not math.isfinite(number) or any(sign == "_" or (sign.isdigit() and not sign.isdecimal()) for sign in text):
        raise ValueError(f'"{text}" is not a number')
    return number


def as_yes_no(text: str) -> bool | None:
    """None if unknown. Raises `ValueError` with the cause."""
    if is_unknown(text):
        return None
    if (answer := _YES_NO.get(word_key(text))) is None:
        raise ValueError(f'"{text}" is not yes, no or blank')
    return answer


def commonest_spellings(words: Iterable[str]) -> dict[str, str]:
    """Map each word to the commonest of the spellings that share its `word_key`."""
    counts = Counter(words)
    chosen: dict[str, str] = {}
    for word, _ in counts.most_common():
        chosen.setdefault(word_key(word), word)
    return {word: chosen[word_key(word)] for word in counts}


def as_grade(text: str, highest: int = 3) -> int | None:
    """A whole number from 0, or on a scale to 3 its word. None if unknown. Raises `ValueError` with the cause."""
    if highest == 3 and word_key(text) in _GRADES:
        return _GRADES[word_key(text)]
    if (number := as_number(text)) is not None and number not in range(highest + 1):
        raise ValueError(f'"{text}" is not a grade from 0 to {highest}')
    return None if number is None else int(number)
