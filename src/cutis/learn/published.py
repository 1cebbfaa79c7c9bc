"""Other people's weights: fetched from huggingface.co once, or taken from a named folder."""

import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants
from safetensors import SafetensorError
from safetensors.numpy import load, load_file, save

from cutis.arrays import Array
from cutis.errors import CutisError
from cutis.files import write_bytes

FILE = "model.safetensors"
Weights = dict[str, Array]


def checksum(weights: Weights) -> int:
    total = 0
    for name, values in sorted(weights.items()):
        total = zlib.crc32(values.data, zlib.crc32(f"{name} {values.dtype} {values.shape}".encode(), total))
    return total


@dataclass(frozen=True)
class PublishedWeights:
    repository: str
    sha256: str
    revision: str
    """A commit, so that a new upload cannot make the check fail for every new user."""

    def read(self) -> Weights:
        path = self._find().resolve()  # the cache holds a link, and would mend a deleted link from the same bad file
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise CutisError(
                f"{path} is not the published {self.repository}: its SHA-256 differs. Delete it and fetch it again."
            )
        return load(content)

    def converted(self, convert: Callable[[Weights], Weights], expected: int) -> Weights:
        """`convert(self.read())`, kept beside the download for the next start. `expected` is its `checksum`."""
        self._find()  # so that a wrong CUTIS_WEIGHTS shows now, and not when the copy is next lost
        copy = Path(constants.HF_ASSETS_CACHE, "cutis", f"{expected:08x}.safetensors")
        with suppress(OSError, SafetensorError):
            if checksum(weights := load_file(copy)) == expected:
                return weights
        weights = convert(self.read())
        with suppress(OSError):
            write_bytes(copy, save(weights))
        return weights

    def _find(self) -> Path:
        if folder := os.environ.get("CUTIS_WEIGHTS"):
            path = Path(folder) / f"{self.repository.split('/')[1]}.safetensors"
            if not path.is_file():
                raise CutisError(f"CUTIS_WEIGHTS is set, but {path} is missing. {self._by_hand()}")
            return path
        # The cache's layout is documented, and importing the client to ask it would add a tenth to every start.
        snapshots = Path(constants.HF_HUB_CACHE, f"models--{self.repository.replace('/', '--')}", "snapshots")
        if (cached := snapshots / self.revision / FILE).is_file():
            return cached
        from huggingface_hub import hf_hub_download

        try:
            # The files are public, so a token that the user has stored is not sent.
            return Path(hf_hub_download(self.repository, FILE, revision=self.revision, token=False))
        except Exception as error:  # the client's errors share no base class
            raise CutisError(
                f"Could not fetch {self.repository} ({type(error).__name__}). Cutis needs the "
                f"internet once for it. {self._by_hand()}"
            ) from error

    def _by_hand(self) -> str:
        return (
            f"Save https://huggingface.co/{self.repository}/resolve/{self.revision}/{FILE} as "
            f"{self.repository.split('/')[1]}.safetensors in the folder that CUTIS_WEIGHTS names."
        )
