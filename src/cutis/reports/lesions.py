"""The report of `cutis analyze`."""

from collections import Counter
from datetime import date
from typing import Any

from cutis.batch import Batch
from cutis.learn.bundled import model_file
from cutis.lesions.analysis import Analysis
from cutis.lesions.classes import is_malignant
from cutis.lesions.history import History
from cutis.reports.pages import MOST_SHEETS, in_words, pictures_of, write_page


def report_details(result: Analysis, history: History | None) -> dict[str, Any]:
    return pictures_of(result.overlay(longest=448)) | {
        "next_step": result.next_step,
        "probabilities": sorted(result.probabilities.items(), key=lambda pair: -pair[1]),
        "skin_tone": result.measures.skin_tone if result.measures else None,
        "history": _history_in_words(history) if history else "",
    }


def write_lesion_report(batch: Batch) -> None:
    rows = sorted(batch.rows, key=_urgency)
    kinds = sorted({row["kind"] for row in rows if row.get("kind")})
    write_page(
        batch.out / "report.html",
        "lesions.html",
        rows=rows,
        sheets=rows[:MOST_SHEETS],
        details=batch.details,
        counts=Counter("refer" if row.get("refer") else row["status"] for row in rows),
        cards={name: model_file(name).card for name in [*kinds, "outline"]},
        is_malignant=is_malignant,
        today=date.today(),
    )


def _urgency(row: dict[str, Any]) -> tuple[int, float]:
    rank = 0 if row.get("refer") else 2 if row["status"] == "ok" else 1
    return rank, -(row.get("p_malignant") or 1)


def _history_in_words(history: History) -> str:
    age = [] if history.age is None else [f"age {history.age:g}"]
    answers = [f"{in_words(name)}: {'yes' if present else 'no'}" for name, present in history.symptoms.items()]
    return "; ".join([*age, *filter(None, [history.site]), *answers])
