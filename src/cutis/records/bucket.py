"""Files in S3. Its failures become OSError, which callers take for a passing fault and never for a bad photo."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.base import ContentFile
from storages.backends.s3 import S3Storage  # type: ignore[import-untyped]


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OSError(f"The S3 bucket cannot be used: {error}") from error


class Bucket(S3Storage):  # type: ignore[misc]
    def _open(self, name: str, mode: str = "rb") -> "ContentFile[bytes]":
        with _as_os_error(), super()._open(name, mode) as file:
            return ContentFile(file.read())  # the download happens only here

    def _save(self, name: str, content: Any) -> str:
        with _as_os_error():
            return super()._save(name, content)

    def exists(self, name: str) -> bool:
        with _as_os_error():
            return super().exists(name)

    def delete(self, name: str) -> None:
        with _as_os_error():
            super().delete(name)
