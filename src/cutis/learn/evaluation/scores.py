"""Turn results into figures, with intervals from a bootstrap over people."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutis.arrays import Array
from cutis.learn.data.case import Cases
from cutis.learn.evaluation import metrics
from cutis.learn.evaluation.protocol import Result
from cutis.learn.model_file import Figure

RESAMPLES = 1000
_WEIGHTS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Question:
    """What the classes mean, beyond being different."""

    positive: str | None = None
    """With two classes, the one that precision, sensitivity and so on speak of."""
    malignant: Collection[str] = ()


@dataclass(frozen=True)
class Answers:
    """One repeat's results as arrays."""

    classes: list[str]
    truth: Array
    named: Array
    probabilities: Array | None

    @classmethod
    def of(cls, cases: Cases, results: Sequence[Result]) -> "Answers":
        """A photo left without a class counts as wrong, and as an even guess for the AUC."""
        predictions = [result.prediction for result in results]
        offered = {name for p in predictions for name in p.probabilities}
        classes = sorted({case.label for case in cases} | {p.label for p in predictions} | offered)
        codes = {name: code for code, name in enumerate(classes)}
        even = dict.fromkeys(offered, 1 / max(len(offered), 1))
        rows = [[(p.probabilities or even).get(name, 0.0) for name in classes] for p in predictions]
        truth, named = [codes[case.label] for case in cases], [codes[p.label] for p in predictions]
        return cls(classes, np.array(truth), np.array(named), np.array(rows) if offered else None)


@dataclass(frozen=True)
class Scores:
    draws: dict[str, Array]
    """Each metric on the data itself, then on each resample. `CLASS/metric` is for one class."""
    people: Callable[[str], int]
    """How many people a metric rests on."""

    def figure(self, name: str) -> Figure:
        """With no mistake, or nothing else, every resample agrees. The exact binomial bound then stands in."""
        found = interval(self.draws[name])
        if found.low != found.high or found.low not in (0, 1):
            return found
        bound = 0.025 ** (1 / max(self.people(name), 1))
        return Figure(1.0, bound, 1.0) if found.value else Figure(0.0, 0.0, 1 - bound)

    @property
    def figures(self) -> dict[str, Figure]:
        return {name: self.figure(name) for name in self.draws if "/" not in name}

    @property
    def by_class(self) -> dict[str, dict[str, Figure]]:
        found: dict[str, dict[str, Figure]] = {}
        for key in self.draws:
            label, slash, name = key.rpartition("/")
            if slash:
                found.setdefault(label, {})[name] = self.figure(key)
        return found


@dataclass(frozen=True)
class Difference:
    figure: Figure
    p_value: float | None


def score(cases: Cases, repeats: Sequence[Sequence[Result]], question: Question) -> Scores:
    """Metrics are pooled over a repeat's folds and then averaged over the repeats.

    The resamples depend on the people alone, so the scores of two methods are paired.
    """
    answers = [None if results[0].mask_scores else Answers.of(cases, results) for results in repeats]
    parts = []
    for weights in resamples([case.group for case in cases]):
        measured = [
            _class_metrics(answer, results, question, weights) if answer else _mask_metrics(results, weights)
            for answer, results in zip(answers, repeats, strict=True)
        ]
        shared = [name for name in measured[0] if all(name in one for one in measured)]
        parts.append({name: np.mean([one[name] for one in measured], axis=0) for name in shared})
    draws = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Scores(draws, partial(_people_behind, np.array([case.group for case in cases]), answers[0], question))


def _people_behind(groups: Array, answers: Answers | None, question: Question, key: str) -> int:
    """A metric over several classes rests on the people of the rarest."""
    label, _, name = key.rpartition("/")
    if answers is None or name in ("accuracy", "unsure_share", "calibration_error", "brier"):
        return len(set(groups))
    classes = np.array(answers.classes)
    own = classes[answers.named if name in ("precision", "npv") else answers.truth]
    if name.startswith(("malignant_", "refer_")):
        insides = [np.isin(own, list(question.malignant))]
    elif name not in ("balanced_accuracy", "kappa") and (one := label or question.positive) in answers.classes:
        insides = [own == one]
    else:
        insides = [own == each for each in set(own)]
    sides = (False,) if name.endswith(("specificity", "npv")) else (True, False) if name.endswith("auc") else (True,)
    return min(len(set(groups[inside == side])) for inside in insides for side in sides)


def interval(draws: Array) -> Figure:
    value, resampled = float(draws[0]), draws[1:][~np.isnan(draws[1:])]
    if np.isnan(value):
        return Figure(None)
    if not len(resampled):
        return Figure(value)
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return Figure(value, min(low, value), max(high, value))


def paired_differences(first: Scores, second: Scores) -> dict[str, Difference]:
    """First minus second, with the two-sided p-value of the paired bootstrap."""
    differences: dict[str, Difference] = {}
    for name in ("balanced_accuracy", "accuracy", "auc", "f1", "dice", "jaccard"):
        if name in first.draws and name in second.draws:
            gaps = first.draws[name] - second.draws[name]
            known = gaps[1:][~np.isnan(gaps[1:])]
            tail = min(np.count_nonzero(known <= 0), np.count_nonzero(known >= 0))
            p_value = min(1.0, 2 * (tail + 1) / (len(known) + 1)) if len(known) else None
            differences[name] = Difference(interval(gaps), p_value)
    return differences


def resamples(groups: Sequence[str]) -> Iterator[Array]:
    """How often each photo counts: first once each, then as often as its person was drawn."""
    people, person = np.unique(groups, return_inverse=True)
    yield np.ones((1, len(person)))
    rng, step = np.random.default_rng(0), max(1, _WEIGHTS_AT_ONCE // len(person))
    for start in range(0, RESAMPLES if len(people) > 1 else 0, step):
        count = min(step, RESAMPLES - start)
        yield rng.multinomial(len(people), np.full(len(people), 1 / len(people)), count)[:, person].astype(float)


def _mask_metrics(results: Sequence[Result], weights: Array) -> dict[str, Array]:
    values = {name: np.array([result.mask_scores[name] for result in results]) for name in results[0].mask_scores}
    pooled = {}
    if "tp" in values:  # one confusion matrix over all pixels; the area error stays per photo, or it would cancel
        table = (weights @ np.column_stack([values.pop(name) for name in ("tn", "fp", "fn", "tp")])).reshape(-1, 2, 2)
        pooled = {name: by_class[:, 1] for name, by_class in metrics.per_class(table).items()} | metrics.overall(table)
    return pooled | {name: metrics.weighted_mean(by_photo, weights) for name, by_photo in values.items()}


def _class_metrics(answers: Answers, results: Sequence[Result], question: Question, weights: Array) -> dict[str, Array]:
    classes, truth, probabilities = answers.classes, answers.truth, answers.probabilities
    table = metrics.confusion(truth, answers.named, len(classes), weights)
    by_class, found = metrics.per_class(table), metrics.overall(table)
    if probabilities is not None:
        by_class["auc"] = np.column_stack([metrics.auc(truth == c, p, weights) for c, p in enumerate(probabilities.T)])
    for name, values in by_class.items():
        singled = question.positive in classes and question.positive is not None
        found[name] = values[:, classes.index(str(question.positive))] if singled else metrics.macro_mean(values, table)
        found |= {f"{classes[code]}/{name}": values[:, code] for code in np.unique(truth)}
    if probabilities is not None:
        confidence = probabilities[np.arange(len(truth)), answers.named]
        found["calibration_error"] = metrics.calibration_error(truth == answers.named, confidence, weights)
        found["brier"] = metrics.weighted_mean(
            ((probabilities - np.eye(len(classes))[truth]) ** 2).sum(axis=1), weights
        )
    malignant = np.array([name in question.malignant for name in classes])
    if malignant.any() and not malignant.all():
        sick, called = malignant[truth], malignant[answers.named]
        found["malignant_sensitivity"] = metrics.weighted_mean(np.where(sick, called, np.nan), weights)
        found["malignant_specificity"] = metrics.weighted_mean(np.where(sick, np.nan, ~called), weights)
        if probabilities is not None:
            found["malignant_auc"] = metrics.auc(sick, probabilities[:, malignant].sum(axis=1), weights)
        if any(result.prediction.refer is not None for result in results):
            referred = np.array([bool(result.prediction.refer) for result in results])
            found["refer_sensitivity"] = metrics.weighted_mean(np.where(sick, referred, np.nan), weights)
            found["refer_specificity"] = metrics.weighted_mean(np.where(sick, np.nan, ~referred), weights)
    found["unsure_share"] = metrics.weighted_mean(
        np.array([float(bool(r.prediction.unsure)) for r in results]), weights
    )
    return found
