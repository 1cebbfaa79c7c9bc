"""Other people's weights: fetched from huggingface.co once, or taken from a named folder."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import load

from cutis.arrays import Array
from cutis.errors import CutisError

FILE = "model.safetensors"


@dataclass(frozen=True)
class PublishedWeights:
    repository: str
    sha256: str

    def read(self) -> dict[str, Array]:
        path = self._find()
        content = path.read_bytes()
        if hashlib.sha256(content).hexdigest() != self.sha256:
            raise CutisError(
                f"{path} is not the published {self.repository}: its SHA-256 differs. Delete it and fetch it again."
            )
        return load(content)

    def _find(self) -> Path:
        if folder := os.environ.get("CUTIS_WEIGHTS"):
            path = Path(folder) / f"{self.repository.split('/')[1]}.safetensors"
            if not path.is_file():
                raise CutisError(f"CUTIS_WEIGHTS is set, but {path} is missing. {self._by_hand()}")
            return path
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(self.repository, FILE), str):
            return Path(cached)
        try:
            return Path(hf_hub_download(self.repository, FILE))
        except Exception as error:  # the client's errors share no base class
            raise CutisError(
                f"Could not fetch {self.repository} ({type(error).__name__}). Cutis needs the "
                f"internet once for it. {self._by_hand()}"
            ) from error

    def _by_hand(self) -> str:
        return (
            f"Save https://huggingface.co/{self.repository}/resolve/main/{FILE} as "
            f"{self.repository.split('/')[1]}.safetensors in the folder that CUTIS_WEIGHTS names."
        )
