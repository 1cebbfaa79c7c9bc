"""Objects and prefixes on S3, with the few ways of a `Path` that batches need.

The address and the credentials come from each process's own environment, as boto3 finds them.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from shutil import copyfileobj
from typing import Any

from cutis.errors import CutisError, InputError, UsageError

SCHEME = "s3://"
_connecting = threading.Lock()


@dataclass(frozen=True, slots=True)
class S3Path:
    bucket: str
    key: str
    size: int | None = field(default=None, compare=False)
    """Known once a listing has shown the object."""

    @classmethod
    def parse(cls, url: str) -> "S3Path":
        bucket, _, key = url[len(SCHEME) :].partition("/")
        if not bucket:
            raise UsageError(f"{url} names no bucket. Write s3://BUCKET/PREFIX.")
        return cls(bucket, key.strip("/"))

    def __str__(self) -> str:
        return f"{SCHEME}{self.bucket}/{self.key}".removesuffix("/")

    def __truediv__(self, name: str) -> "S3Path":
        return S3Path(self.bucket, self._prefix + name)

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2] or self.bucket

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def _prefix(self) -> str:
        return f"{self.key}/" if self.key else ""

    def is_dir(self) -> bool:
        return self.size is None and self._first_key(self._prefix) is not None

    def is_file(self) -> bool:
        return self._first_key(self.key) == self.key

    def _first_key(self, prefix: str) -> str | None:
        with self._asking() as client:
            found = client.list_objects_v2(Bucket=self.bucket, Prefix=prefix, MaxKeys=1).get("Contents")
        return found[0]["Key"] if found else None

    def visible_files(self) -> dict[str, "S3Path"]:
        """The objects below a prefix, by their names within it, in a folder's order and without hidden ones."""
        found = {}
        with self._asking() as client:
            for page in client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=self._prefix):
                for entry in page.get("Contents", ()):
                    name = entry["Key"][len(self._prefix) :]
                    *folders, last = name.replace("\\", "/").split("/")
                    if last and not any(part.startswith(".") for part in (*folders, last)):
                        found[name] = S3Path(self.bucket, entry["Key"], entry["Size"])
                        if not all(folders):  # as a file's path, it could be another's, or start at the root
                            raise InputError(f"{found[name]}: a folder in this key has no name. Rename it.")
        return {name: found[name] for name in sorted(found, key=lambda name: name.split("/"))}

    def read_bytes(self, most: int = -1) -> bytes:
        part = {"Range": f"bytes=0-{most - 1}"} if most > 0 and self.size != 0 else {}
        with self._asking() as client:
            return bytes(client.get_object(Bucket=self.bucket, Key=self.key, **part)["Body"].read())

    def download(self, path: Path, most_bytes: float) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._asking() as client, path.open("wb") as file:
            reply = client.get_object(Bucket=self.bucket, Key=self.key)
            if (size := reply["ContentLength"]) > most_bytes:
                reply["Body"].close()
                raise InputError(f"{self}: the file has {size / 1e6:.0f} MB; the limit is {most_bytes / 1e6:.0f} MB.")
            copyfileobj(reply["Body"], file)

    def upload(self, path: Path) -> None:
        with self._asking() as client:
            client.upload_file(str(path), self.bucket, self.key)

    def write_bytes(self, content: bytes) -> None:
        with self._asking() as client:
            client.put_object(Bucket=self.bucket, Key=self.key, Body=content)

    def unlink(self, missing_ok: bool = True) -> None:
        with self._asking() as client:
            client.delete_object(Bucket=self.bucket, Key=self.key)

    @contextmanager
    def _asking(self) -> Iterator[Any]:
        """An object that no listing showed may be missing. Any other failure is the store's, and stops a batch."""
        try:
            from boto3.exceptions import Boto3Error
            from botocore.exceptions import BotoCoreError, ClientError
        except ModuleNotFoundError as error:
            raise UsageError(
                'S3 needs the extra `cluster`. In a copy of Cutis\'s source, run: pip install ".[cluster]".'
            ) from error
        try:
            with _connecting:  # a client may be shared between threads, but not be made on several
                client = _client()
            yield client
        except (Boto3Error, BotoCoreError, ClientError, ValueError) as error:
            if self.size is None and isinstance(error, ClientError) and error.response["Error"]["Code"] == "NoSuchKey":
                raise FileNotFoundError(f"{self}: no such object or prefix.") from None
            raise CutisError(f"{self}: {' '.join(str(error).split())}") from None


@cache
def _client() -> Any:
    import boto3
    from botocore.config import Config

    config = Config(connect_timeout=10, retries={"mode": "standard", "total_max_attempts": 4})
    return boto3.Session().client("s3", config=config)
