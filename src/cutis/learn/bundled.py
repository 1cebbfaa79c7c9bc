"""The model files that ship with Cutis, each read and loaded once."""

import threading
from functools import cache
from pathlib import Path

from cutis.learn.model import Method, Model
from cutis.learn.model_file import ModelFile

FOLDER: Path = Path(__file__).parents[1] / "bundled"
_loading = threading.Lock()


@cache
def model_file(name: str) -> ModelFile:
    return ModelFile.read(FOLDER / f"{name}.cutis")


def model(name: str, method: type[Method]) -> Model:
    with _loading:
        return _load(name, method)


@cache
def _load(name: str, method: type[Method]) -> Model:
    return method.load(model_file(name).card.classes, model_file(name).parts)
