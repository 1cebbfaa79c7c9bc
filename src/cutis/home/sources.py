"""Frames from a USB camera, a stream, a snapshot URL, a video file or a watched folder."""

import io
import os
import re
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import httpx

from cutis.arrays import Pixels
from cutis.errors import InputError
from cutis.photo.folders import is_photo, visible_files
from cutis.photo.reader import decode_photo, read_photo

LOOK_EVERY_S = 0.25
_PATIENCE_S = 10
_MOST_SNAPSHOT_BYTES = 100_000_000
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # its messages quote the URL, password and all


class Frame(NamedTuple):
    seconds: float
    bgr: Callable[[], Pixels | None]
    """Most frames are never looked at, so they are converted only on request."""
    is_still: bool = False
    """A photo that something else chose to take, and not one of a run."""


Frames = Generator[Frame, None, None]


@dataclass(frozen=True)
class Source:
    address: str

    def __post_init__(self) -> None:
        if not (self.address.isdecimal() or self.is_remote or os.path.exists(self.address)):
            raise InputError(
                f"{self}: a source is a USB camera's number, an rtsp or http URL, a video file or a folder."
            )

    def __str__(self) -> str:
        return without_secrets(self.address)

    @property
    def is_remote(self) -> bool:
        return bool(re.match(r"(rtsps?|https?)://\S+$", self.address))

    @property
    def ends(self) -> bool:
        return os.path.isfile(self.address)

    def frames(self) -> Frames:
        if os.path.isdir(self.address):
            return _folder(Path(self.address))
        return self._over_http() if self.address.startswith("http") and self.is_remote else self._video()

    def _video(self) -> Frames:
        patience = [
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
            1000 * _PATIENCE_S,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC,
            1000 * _PATIENCE_S,
        ]
        if self.address.isdecimal():
            largest = [cv2.CAP_PROP_FRAME_WIDTH, 10_000, cv2.CAP_PROP_FRAME_HEIGHT, 10_000]
            video = cv2.VideoCapture(int(self.address))
            for name, value in zip(largest[::2], largest[1::2], strict=True):
                video.set(name, value)
        else:
            # FFmpeg takes the start of a name such as 10:30.mp4 for a protocol.
            address = self.address if self.is_remote else os.path.abspath(self.address)
            video = cv2.VideoCapture(address, cv2.CAP_FFMPEG, patience)
            video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # OpenCV 4.11 leaves a phone's video on its side
        ends, count = self.ends, 0
        try:
            while video.grab():
                count += 1
                yield Frame(
                    video.get(cv2.CAP_PROP_POS_MSEC) / 1000 if ends else time.monotonic(), lambda: video.retrieve()[1]
                )
        finally:
            video.release()
        if not (ends and count):
            raise InputError(f"{self}: {'the picture stopped' if count else 'no picture comes from it'}.")

    def _over_http(self) -> Frames:
        try:
            url = httpx.URL(self.address)
            with httpx.Client(timeout=_PATIENCE_S, trust_env=False) as client:
                while True:
                    with client.stream("GET", url) as reply:
                        if "digest " in reply.headers.get("www-authenticate", "").lower() and not client.auth:
                            client.auth = httpx.DigestAuth(url.username, url.password)
                            continue
                        if not reply.is_success:
                            raise InputError(f"{self}: the camera answers {reply.status_code} {reply.reason_phrase}.")
                        if not reply.headers.get("content-type", "").lower().startswith("image/"):
                            break
                        content = io.BytesIO()
                        for chunk in reply.iter_bytes():
                            if content.write(chunk) and content.tell() > _MOST_SNAPSHOT_BYTES:
                                raise InputError(f"{self}: the snapshot is larger than 100 MB.")
                    pixels = decode_photo(content.getvalue(), Path("The snapshot")).pixels[..., ::-1]
                    yield Frame(time.monotonic(), pixels.copy)
                    time.sleep(2 * LOOK_EVERY_S)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise InputError(f"{self}: it cannot be reached ({type(error).__name__}).") from None
        yield from self._video()


def without_secrets(address: str) -> str:
    """Some cameras take their password in the path, as in /user=admin&password=sesame&channel=1."""
    return re.sub(r"\?.*|(?i:pass(word|wd)?|pwd|token)=.*", "", re.sub(r"//.*@", "//", address))


def _folder(folder: Path) -> Frames:
    """Photos that arrive from now on, once they have stopped growing. They are left where they are."""

    def listing() -> set[tuple[Path, int, int]]:
        found = set()
        for path in visible_files(folder):
            with suppress(OSError):  # an uploader has just renamed it, or on Windows still holds it
                if is_photo(path):
                    found.add((path, (stat := path.stat()).st_size, stat.st_mtime_ns))
        return found

    done = before = listing()
    while folder.is_dir():
        time.sleep(4 * LOOK_EVERY_S)
        now = listing()
        for path, *_ in sorted((now & before) - done):
            try:
                yield Frame(time.monotonic(), read_photo(path).pixels[..., ::-1].copy, is_still=True)
            except InputError:
                continue
        done, before = (done | before) & now, now
        yield Frame(time.monotonic(), lambda: None)
    raise InputError(f"{folder}: the folder is gone.")
