"""ReliefF, which compares every row with every other."""

import numpy as np

import cutis
from benchmarks.cases import LIBRARY, Call, Peer, Trial, case, cores
from benchmarks.inputs import UCI


def _fast_select(matrix, labels):
    import fast_select

    fast_select.ReliefF(n_neighbors=7, backend="cpu", n_jobs=cores()).fit(matrix, labels)


def _skrebate(matrix, labels):
    import skrebate

    skrebate.ReliefF(n_neighbors=7).fit(matrix, labels)


@case("a large table", LIBRARY, growth_goal=None, rounds=3)
def large(given):
    from sklearn.datasets import make_classification

    rows = given.count(5000, 200)
    data = make_classification(rows, 200, n_informative=20, n_classes=3, random_state=given.seed)
    peer = Peer("fast-select", Call(_fast_select, *data), 4)
    return Trial(f"{rows:,}×200, drawn", Call(cutis.learn.ReliefF(7).fit, *data), [peer])


@case("the UCI table", LIBRARY, inline=True, grows=False)
def uci(given):
    table = np.nan_to_num(np.genfromtxt(UCI, delimiter=","), nan=36)
    data = table[:, :34], table[:, 34]
    peer = Peer("skrebate", Call(_skrebate, *data), 200, serial=True)
    return Trial("366×34", Call(cutis.learn.ReliefF(7).fit, *data), [peer])
