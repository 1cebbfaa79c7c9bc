"""The report of `cutis moles compare`."""

from collections import Counter
from datetime import date
from pathlib import Path

from cutis.lesions import bundled
from cutis.lesions.measures import Measures, measure
from cutis.moles.comparison import Comparison
from cutis.moles.pictures import aligned_crops, numbered_map
from cutis.moles.survey import Survey
from cutis.reports.pages import MOST_SHEETS, picture_url, write_page


def write_comparison_report(path: Path, comparison: Comparison, same_lesion: bool) -> None:
    numbered = list(enumerate(comparison.moles, 1))
    maps = []
    for side, survey in (("before", comparison.before), ("after", comparison.after)):
        marks = [(n, m.x, m.y, m.diameter_px, pair.status) for n, pair in numbered if (m := getattr(pair, side))]
        maps.append((side, survey.photo, picture_url(numbered_map(survey.photo, marks, 1200))))
    seen = [(number, pair) for number, pair in numbered if pair.status != "unseen"][:MOST_SHEETS]
    write_page(
        path,
        "comparison.html",
        comparison=comparison,
        counts=Counter(pair.status for pair in comparison.moles),
        maps=maps,
        sheets=[(number, pair, *map(picture_url, aligned_crops(comparison, pair))) for number, pair in seen],
        unseen=[number for number, pair in numbered if pair.status == "unseen"],
        abcd=[_measures(survey) for survey in (comparison.before, comparison.after) if same_lesion],
        today=date.today(),
    )


def _measures(survey: Survey) -> Measures | None:
    outline = None if survey.reason else bundled.outliner().outline(survey.photo)
    return measure(survey.photo, outline, survey.to_mm) if outline else None
