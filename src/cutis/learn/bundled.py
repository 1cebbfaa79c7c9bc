"""The model files that ship with Cutis, each read and loaded once."""

import threading
from functools import cache
from pathlib import Path

from cutis.learn.model import Method, Model
from cutis.learn.model_file import BUNDLED_FOLDER, ModelFile

FOLDER: Path = BUNDLED_FOLDER
_loading = threading.Lock()


@cache
def model_file(name: str) -> ModelFile:
    return ModelFile.read_bundled(FOLDER / f"{name}.cutis")


def model(name: str, method: type[Method]) -> Model:
    with _loading:
        return _load(name, method)


@cache
def _load(name: str, method: type[Method]) -> Model:
    return method.load(model_file(name).card.classes, model_file(name).parts)
