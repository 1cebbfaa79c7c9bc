"""A loaded model that can be sent to a cluster's workers."""

from typing import Any

from cutis.learn.model_file import ModelFile
from cutis.methods import load_model


class PortableModel:
    """It travels as its file, and is loaded again where it arrives."""

    def __init__(self, file: ModelFile) -> None:
        self.file, self.model = file, load_model(file)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file,)
