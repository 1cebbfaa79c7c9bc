"""Everything that one evaluation found, and its form in `metrics.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from cutis.arrays import Array
from cutis.learn.data.case import Cases
from cutis.learn.evaluation.protocol import Trial
from cutis.learn.evaluation.scores import Difference, Question, Scores, paired_differences, score
from cutis.learn.evaluation.shortcuts import Shortcut

FEW_PEOPLE = 20


@dataclass(frozen=True)
class Part:
    """The tested photos that share one value of a column."""

    photos: int
    people: int
    scores: Scores

    @property
    def too_few(self) -> bool:
        return self.people < FEW_PEOPLE


@dataclass(frozen=True)
class Standing:
    trial: Trial
    scores: Scores
    breakdown: dict[str, dict[str, Part]]

    @classmethod
    def of(
        cls, trial: Trial, cases: Cases, question: Question, divisions: Mapping[str, Mapping[str, Sequence[int]]]
    ) -> "Standing":
        def part(indices: Sequence[int]) -> Part:
            some = [cases[index] for index in indices]
            repeats = [[results[index] for index in indices] for results in trial.results]
            return Part(len(some), len({case.group for case in some}), score(some, repeats, question))

        breakdown = {column: {value: part(i) for value, i in parts.items()} for column, parts in divisions.items()}
        return cls(trial, score(cases, trial.results, question), breakdown)

    def as_json(self) -> dict[str, Any]:
        return {
            "metrics": _plain(self.scores.figures),
            "seconds": self.trial.seconds,
            "classes": _plain(self.scores.by_class),
            "breakdown": {
                column: {
                    value: {
                        "photos": p.photos,
                        "people": p.people,
                        "too_few": p.too_few,
                        "metrics": _plain(p.scores.figures),
                    }
                    for value, p in parts.items()
                }
                for column, parts in self.breakdown.items()
            },
        }


@dataclass(frozen=True)
class Evaluation:
    data: str
    protocol: str
    cases: Cases
    folds: Array | None
    question: Question
    standings: Sequence[Standing]
    warnings: Sequence[str]
    shortcuts: Sequence[Shortcut]

    @property
    def people(self) -> int:
        return len({case.group for case in self.cases})

    @property
    def noun(self) -> str:
        return "rows" if self.cases[0].is_row else "photos"

    @property
    def comparisons(self) -> dict[str, dict[str, Difference]]:
        """The first method minus each of the others."""
        first, *others = self.standings
        return {other.trial.name: paired_differences(first.scores, other.scores) for other in others}

    def as_json(self) -> dict[str, Any]:
        return self.standings[0].as_json() | {
            "method": self.standings[0].trial.name,
            "data": self.data,
            "protocol": self.protocol,
            "photos": len(self.cases),
            "people": self.people,
            "positive": self.question.positive,
            "warnings": list(self.warnings),
            "shortcuts": {shortcut.clue: shortcut.balanced_accuracy for shortcut in self.shortcuts},
            "others": {other.trial.name: other.as_json() for other in self.standings[1:]},
            "comparisons": {
                other: {name: asdict(gap.figure) | {"p_value": gap.p_value} for name, gap in gaps.items()}
                for other, gaps in self.comparisons.items()
            },
        }


def _plain(value: Any) -> Any:
    return {key: _plain(inner) for key, inner in value.items()} if isinstance(value, dict) else asdict(value)
