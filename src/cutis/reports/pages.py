"""Fill a template into a file. Everything is escaped, and a page loads nothing from outside."""

import base64
from functools import cache

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined

from cutis import __version__
from cutis.arrays import Pixels
from cutis.files import replacing
from cutis.photo.drawing import encode
from cutis.photo.resample import shrink
from cutis.places import Place

MOST_SHEETS = 200
"""Past this many photos the rest get only a row in the table, or no browser would open the file."""
MOST_ROWS = 2000
_WORDS = {"auc": "AUC", "npv": "NPV", "f1": "F1", "iec": "intraepithelial carcinoma", "closeup": "close-up"}


def in_words(name: str) -> str:
    return " ".join(_WORDS.get(word, word) for word in name.split("_"))


def percent(share: float) -> str:
    """Never 0% or 100%, which would claim a certainty that no model has."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def picture_url(pixels: Pixels) -> str:
    return data_url(encode(pixels, ".jpg"), "image/jpeg")


def pictures_of(overlay: Pixels) -> dict[str, str]:
    return {"overlay": picture_url(overlay), "thumbnail": picture_url(shrink(overlay, 80))}


def write_page(path: Place, template: str, **values: object) -> None:
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(_environment().get_template(template).generate(**values))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Compiling a report's templates takes as long as analysing a photo.
        bytecode_cache=FileSystemBytecodeCache(pattern=f"cutis-{__version__}-%s.cache"),
    )
    environment.filters.update(words=in_words, percent=percent)
    environment.globals.update(version=__version__, most_rows=MOST_ROWS)
    return environment
