"""Decide whether to refer, and let age, site and symptoms inform the classes.

Three rules hold whatever was learned. No symptom, present or absent, lowers `p_malignant`.
Nothing in the history withdraws a referral that the photo gives. Red flags always refer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutis.arrays import Array
from cutis.learn.classifier import HeldOut
from cutis.learn.heads import balanced_weights
from cutis.learn.model import Prediction
from cutis.learn.odds import expit, log_softmax, logit, softmax
from cutis.lesions.classes import is_malignant, p_malignant
from cutis.lesions.history import SITES, SYMPTOMS, History

SENSITIVITY = 0.95
_ASSURANCE = 0.8
_ENOUGH_MALIGNANT = 60
_BACKGROUND = 3 + len(SITES)
_PENALTY = 2.0


@dataclass(frozen=True)
class Referral:
    threshold: Array
    """On `p_malignant`."""
    weights: Array
    """(facts, classes), added to the log probabilities: age and site first, then symptoms."""
    lifts: Array
    """For each symptom, what its presence adds to the log odds of malignancy. Never negative."""

    @classmethod
    def fit(cls, classes: Sequence[str], held_out: HeldOut) -> "Referral":
        labels = np.array([classes.index(case.label) for case in held_out.cases])
        malignant = np.array([is_malignant(name) for name in classes])
        chances = held_out.probabilities[:, malignant].sum(axis=1)
        sources = np.array([case.columns.get("source", "") for case in held_out.cases])
        # The hardest source sets the threshold, so that an easy one cannot hide its misses.
        samples = [chances[malignant[labels] & (sources == source)] for source in np.unique(sources)]
        samples = [s for s in samples if len(s) >= _ENOUGH_MALIGNANT] + [chances[malignant[labels]]]
        threshold = np.array(min(map(threshold_for_sensitivity, samples)))
        weights, lifts = np.zeros((_BACKGROUND + len(SYMPTOMS), len(classes))), np.zeros(len(SYMPTOMS))
        facts = np.array([_facts(History.from_columns(case.columns, case.origin)) for case in held_out.cases])
        if facts.any():
            known = facts.any(axis=1)
            logits = np.log(held_out.probabilities[known] + 1e-9)
            weights, lifts = _fit_history(logits, facts[known], labels[known], malignant)
        return cls(threshold, weights, lifts)

    def apply(self, prediction: Prediction, history: History) -> Prediction:
        classes = list(prediction.probabilities)
        informed = prediction
        if (facts := _facts(history)).any():
            malignant = np.array([is_malignant(name) for name in classes])
            logits = np.log(np.array(list(prediction.probabilities.values())) + 1e-12)
            logits += facts[:_BACKGROUND] @ self.weights[:_BACKGROUND]
            odds = logit(softmax(logits)[malignant].sum().clip(1e-9, 1 - 1e-9))
            chance = expit(odds + (facts[_BACKGROUND:] > 0) @ self.lifts)
            # Symptoms may still say which cancer, or which benign lesion, is the likelier.
            logits += facts[_BACKGROUND:] @ self.weights[_BACKGROUND:]
            logits[malignant] = chance * softmax(logits[malignant])
            logits[~malignant] = (1 - chance) * softmax(logits[~malignant])
            informed = Prediction.most_probable(classes, logits.tolist(), prediction.unsure)
        refer = any(
            p_malignant(p.probabilities) >= self.threshold or is_malignant(p.label) for p in (prediction, informed)
        )
        return replace(informed, refer=bool(refer or prediction.unsure or history.red_flags))


def threshold_for_sensitivity(chances: Array) -> float:
    """The highest threshold that, with 80% assurance, catches 95% of new malignant lesions.

    The plain 5th percentile would fall short half of the time. With too few lesions to give that
    assurance the threshold is 0, and everything is referred.
    """
    from scipy.stats import binom

    misses = np.count_nonzero(binom.cdf(np.arange(len(chances)), len(chances), 1 - SENSITIVITY) <= 1 - _ASSURANCE)
    return float(np.sort(chances)[misses - 1]) if misses else 0.0


def _facts(history: History) -> Array:
    """All zero for what is unknown, so that a gap in the records is never evidence."""
    age = [0.0] * 3 if history.age is None else [1, (history.age - 55) / 15, max(0, history.age - 55) / 15]
    answers = [{None: 0, True: 0.5, False: -0.5}[history.symptoms.get(symptom)] for symptom in SYMPTOMS]
    return np.array([*age, *(history.region == site for site in SITES), *answers], float)


def _fit_history(logits: Array, facts: Array, labels: Array, malignant: Array) -> tuple[Array, Array]:
    from scipy.optimize import minimize

    # Classes that never come with a history keep their logits.
    seen = np.unique(labels)
    truth = labels[:, None] == seen
    importance = balanced_weights(labels)

    def fit(offsets: Array, inputs: Array) -> Array:
        def loss(flat: Array) -> tuple[float, Array]:
            weights = flat.reshape(inputs.shape[1], len(seen))
            log_p = log_softmax(offsets[:, seen] + inputs @ weights, axis=1)
            slope = inputs.T @ ((np.exp(log_p) - truth) * importance[:, None]) + 2 * _PENALTY * weights
            return -importance @ log_p[truth] + _PENALTY * flat @ flat, slope.ravel()

        weights = np.zeros((inputs.shape[1], len(malignant)))
        best = minimize(loss, np.zeros(inputs.shape[1] * len(seen)), jac=True, method="L-BFGS-B")
        weights[:, seen] = best.x.reshape(-1, len(seen))
        return weights

    background = fit(logits, facts[:, :_BACKGROUND])
    logits = logits + facts[:, :_BACKGROUND] @ background
    odds = logit(softmax(logits, axis=1)[:, malignant].sum(axis=1).clip(1e-9, 1 - 1e-9))
    signs = np.where(malignant[labels], -1, 1)

    def lift_loss(lifts: Array) -> float:
        lifted = odds + (facts[:, _BACKGROUND:] > 0) @ lifts
        return float(importance @ np.logaddexp(0, signs * lifted) + _PENALTY * lifts @ lifts)

    lifts = minimize(lift_loss, np.zeros(len(SYMPTOMS)), bounds=[(0, None)] * len(SYMPTOMS)).x
    return np.vstack([background, fit(logits, facts[:, _BACKGROUND:])]), lifts
