"""The report of `cutis eczema` and `cutis hecsi`."""

from datetime import date

from cutis.batch import Batch
from cutis.eczema.hecsi import SIGNS, SMALLEST_DETECTABLE_CHANGE, Hecsi
from cutis.learn.model_file import Card
from cutis.reports.pages import MOST_SHEETS, write_page


def write_eczema_report(batch: Batch, card: Card, hecsi: Hecsi | None = None) -> None:
    write_page(
        batch.out / "report.html",
        "eczema.html",
        rows=batch.rows,
        sheets=batch.rows[:MOST_SHEETS],
        details=batch.details,
        card=card,
        hecsi=hecsi,
        signs=SIGNS,
        detectable=SMALLEST_DETECTABLE_CHANGE,
        today=date.today(),
    )
