"""Read a clinician's HECSI grades from a table with a row for each area."""

from pathlib import Path

from cutis.eczema.hecsi import AREAS, SIGNS, Grades
from cutis.errors import InputError
from cutis.tables.reader import Row, column_key, read_table
from cutis.tables.values import as_grade

# A heading or an area is known by how it starts, so "Infiltration/papulation" and "Back of hands" both work.
_COLUMNS = {"eryth": "erythema", "infiltr": "infiltration", "papul": "infiltration", "vesic": "vesicles"}
_COLUMNS |= {"fissur": "fissures", "scal": "scaling", "oedem": "oedema", "edem": "oedema", "extent": "extent"}
_AREAS = {"fingertip": "fingertips", "finger_tip": "fingertips", "finger": "fingers", "palm": "palms"}
_AREAS |= {"back": "backs", "dors": "backs", "wrist": "wrists"}


def read_grades(path: Path) -> dict[str, Grades]:
    table = read_table(path, ("area", "region", "location"))
    meanings = {column: meaning for column in table.columns if (meaning := _meaning(column, _COLUMNS))}
    if len(set(meanings.values())) < len(meanings) or not meanings:
        raise InputError(f"{path.name}: it needs one column for each of {', '.join(SIGNS)}, and may have `extent`.")
    grades: dict[str, Grades] = {}
    for row in table.rows:
        written = row.cells[table.find(("area", "region", "location")) or ""]
        if (area := _meaning(column_key(written), _AREAS)) is None or area in grades:
            raise InputError(f'{row.origin}: area "{written}" must be one of {", ".join(AREAS)}, each given once.')
        given = {meanings[c]: grade for c in meanings if (grade := _grade(row, c, meanings[c])) is not None}
        extent = given.pop("extent", None)
        grades[area] = Grades(given, extent)
    return grades


def _meaning(name: str, starts: dict[str, str]) -> str | None:
    return next((meaning for start, meaning in starts.items() if name.startswith(start)), None)


def _grade(row: Row, column: str, meaning: str) -> int | None:
    try:
        return as_grade(row.cells[column], highest=4 if meaning == "extent" else 3)
    except ValueError as error:
        raise InputError(f"{row.origin}, column {column}: {error}.") from None
