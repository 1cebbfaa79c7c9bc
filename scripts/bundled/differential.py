"""Train the bundled model for the differential."""

import tempfile

from sets import DATASETS, bundle

import cutis
from cutis.differential.bayes import TableBayes
from cutis.jobs.datasets import load_table

TABLE = DATASETS / "uci-dermatology/dermatology.data"
LIMITS = [
    "It chooses among six diseases and knows no others, such as tinea, drug eruption, syphilis or cutaneous lymphoma.",
    "It learned from 366 patients of one clinic in Ankara, and its probabilities follow that clinic's mix.",
]

if __name__ == "__main__":
    subjects = {"table-bayes": "all findings", "table-bayes,columns=clinical": "the 12 clinical findings"}
    with tempfile.TemporaryDirectory() as out:
        found = cutis.evaluate(list(subjects), TABLE, out, cutis.Protocol(folds=10, repeats=10))
    figures = {f"10 × 10 folds, {subjects[s.trial.name]}": s.scores.figures for s in found.standings}
    cases = [case.changed(columns={**case.columns, "source": "uci-dermatology"}) for case in load_table(TABLE).cases]
    bundle("differential", "table-bayes", TableBayes(), TableBayes().fit(cases), cases, "table", figures, LIMITS)
