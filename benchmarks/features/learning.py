"""`train`, `predict` and `evaluate` with `photo-head`, on real dermoscopy, with no embeddings cached."""

from functools import cache

import cutis
from benchmarks import app, pytorch
from benchmarks.cases import COMMAND, LIBRARY, OUT, WEB, Call, Peer, Trial, case, cutis_command
from benchmarks.inputs import UCI, decoding, files_in

_PEER = "PyTorch and scikit-learn"


@cache
def _photos(given, usual):
    rows = given.labelled("ham10000", ("nevus", "melanoma"), given.count(usual, 12))
    return f"{len(rows)} photos", given.data_set(rows), rows


def _head():
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    return GridSearchCV(LogisticRegression(max_iter=300), {"C": [0.01, 0.1, 1]}, cv=3)


def _train_with_pytorch(rows):
    paths, labels, _ = zip(*rows, strict=True)
    _head().fit(pytorch.describe(paths), labels)


def _evaluate_with_pytorch(rows):
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

    paths, labels, people = zip(*rows, strict=True)
    features, folds = pytorch.describe(paths), StratifiedGroupKFold(5)
    cross_val_predict(_head(), features, list(labels), groups=people, cv=folds, method="predict_proba")


def _peer(function, rows):
    return [Peer(_PEER, Call(function, rows), warm_up=Call(_train_with_pytorch, rows[:6]))]


@cache
def _model(given):
    cutis.train("photo-head", _photos(given, 20)[1], path := given.new_folder() / "model.cutis")
    return path


@case("train", LIBRARY)
def train(given):
    size, folder, rows = _photos(given, 20)
    return Trial(size, Call(cutis.train, "photo-head", folder, OUT / "model.cutis"), _peer(_train_with_pytorch, rows))


def _evaluating(given, usual):
    size, folder, rows = _photos(given, usual)
    return Trial(size, Call(cutis.evaluate, "photo-head", folder, OUT), _peer(_evaluate_with_pytorch, rows))


@case("evaluate, five folds", LIBRARY, cold=False)
def evaluate(given):
    return _evaluating(given, 20)


@case("evaluate a larger set", LIBRARY, inline=True, grows=False)
def evaluate_more(given):
    return _evaluating(given, 150)


@case("evaluate `table-bayes`", COMMAND)
def evaluate_command(given):
    lines = given.shuffled(UCI.read_text().split() * given.times)
    (path := given.new_folder() / UCI.name).write_text("\n".join(lines))
    return Trial(f"{len(lines):,} rows", cutis_command("evaluate", "table-bayes", path, "--out", OUT))


def _unlabelled(given, usual):
    paths = files_in(folder := given.copies(given.real("isic2017-val512/images/*"), given.count(usual)))
    return f"{len(paths)} photos", folder, paths


@case("predict", LIBRARY, is_batch=True, cold=False)
def predict(given):
    size, folder, paths = _unlabelled(given, 8)
    peer = Peer("PyTorch, the backbone alone", Call(pytorch.describe, paths))
    return Trial(size, Call(cutis.predict_files, _model(given.usual), [folder], OUT), [peer])


@case("predict", COMMAND, is_batch=True)
def predict_command(given):
    size, folder, paths = _unlabelled(given, 4)
    return Trial(size, cutis_command("predict", _model(given.usual), folder, "--out", OUT), [decoding(paths)])


def _classify(folder, address, paths):
    for path in paths:
        app.upload(folder, address, path)


@case("predict", WEB, is_batch=True)
def predict_in_the_app(given):
    size, _, paths = _unlabelled(given, 2)
    folder = app.data_folder(given)
    from cutis.records import versions

    address = app.url("classify", versions.store_model("benchmark", _model(given.usual).read_bytes()))
    return Trial(size, Call(_classify, folder, address, paths), [decoding(paths)])
