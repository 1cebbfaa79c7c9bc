"""Watching a simulated 1080p stream."""

import itertools
import time
from functools import cache

import cv2
import numpy as np

from benchmarks import app
from benchmarks.cases import COMMAND, LIBRARY, Call, Floor, Took, Trial, case, cutis_command


@cache
def _film(given, frames, moving):
    """A blue room at 25 frames a second, with sensor noise. A dark shape may cross it."""
    rng, path, (width, height) = given.rng(), given.new_folder() / "film.mp4", given.size(1920, 1080)
    room = cv2.resize(rng.integers((130, 80, 30), (200, 130, 70), (54, 96, 3), np.uint8), (width, height))
    noisy = [cv2.add(room, rng.integers(0, 6, room.shape, np.uint8)) for _ in range(5)]
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, (width, height))
    for at in range(frames):
        frame = noisy[at % 5].copy()
        if moving and at < 40:
            frame[height // 5 :, at * width // 48 :][:, : width // 5] = (60, 20, 10)
        video.write(frame)
    video.release()
    return path


class _Replayed:
    """A file as a longer stream. `marks` has the processor's time before each pass, and after the last."""

    def __init__(self, path, passes):
        self.path, self.passes, self.marks = path, passes, []

    def frames(self):
        from cutis.home.sources import Source

        count = itertools.count()
        for _ in range(self.passes):
            self.marks.append(time.process_time())
            yield from (frame._replace(seconds=next(count) / 25) for frame in Source(str(self.path)).frames())
        self.marks.append(time.process_time())


def _watched(folder, path, passes):
    app.opened(folder)
    from cutis.home import cameras

    cameras.watch(stream := _Replayed(path, passes), report=bool)
    return stream.marks


def _after_learning_the_room(folder, path, passes):
    marks = _watched(folder, path, passes + 1)
    return Took(marks[-1] - marks[1])


def _decode(path, to_pixels):
    video = cv2.VideoCapture(str(path))
    while video.read()[0] if to_pixels else video.grab():
        pass
    video.release()


def _decoding_cost(path, to_pixels):
    start = time.process_time()
    _decode(path, to_pixels)
    return Took(time.process_time() - start)


@case("a still picture, in processor time", LIBRARY, cold=False, rounds=3)
def still(given):
    path = _film(given.usual, frames := given.usual.count(200, 60), False)
    floors = [
        Floor("decoding alone", Call(_decoding_cost, path, False), 1.2),
        Floor("decoding to pixels", Call(_decoding_cost, path, True)),
    ]
    job = Call(_after_learning_the_room, app.data_folder(given), path, given.times)
    return Trial(f"{frames * given.times:,} frames", job, floors)


@case("motion every ten seconds", LIBRARY, is_batch=True, far=40)
def moving(given):
    path = _film(given.usual, frames := given.usual.count(250, 100), True)
    floor = Floor("decoding alone", Call(_decode, path, False))
    return Trial(f"{frames * given.times:,} frames", Call(_watched, app.data_folder(given), path, given.times), [floor])


@case("a video file", COMMAND, is_batch=True)
def command(given):
    path = _film(given, frames := given.count(50, 50), True)
    job = cutis_command("watch", path, "--data", app.data_folder(given))
    return Trial(f"{frames:,} frames", job, [Floor("decoding alone", Call(_decode, path, False))])
