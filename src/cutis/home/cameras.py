"""Run each camera: frames in, bursts to `capture`, and a new connection when one drops."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta

import cv2
from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from cutis.arrays import Pixels
from cutis.errors import InputError
from cutis.home import capture
from cutis.home.motion import Watcher
from cutis.home.mqtt import Bridge
from cutis.home.sources import LOOK_EVERY_S, Source
from cutis.records.loops import Loop
from cutis.records.models import Camera, Setting


def watch(
    source: Source,
    report: Callable[[str], None],
    sensor: threading.Event | None = None,
    stopped: Callable[[], bool] = bool,
) -> None:
    """Until a file ends, the cameras are paused, or `stopped`. The source is closed on return."""
    if capture.is_paused():
        return report("Paused.")
    watcher, next_look, next_check, seconds = Watcher(by_sensor=sensor is not None), 0.0, 0.0, 0.0

    def consider(bgr: Pixels | None) -> None:
        if bgr is not None and not capture.is_paused():
            report(outcome := capture.consider(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)))
            if outcome == capture.EMPTY:
                watcher.learn_room(bgr)

    with closing(source.frames()) as frames:
        for seconds, convert, is_still in frames:
            if seconds < next_look and not is_still:
                continue
            if stopped() or (seconds >= next_check and capture.is_paused()):
                return report("Paused.")
            next_look, next_check = seconds + LOOK_EVERY_S, seconds + 1 if seconds >= next_check else next_check
            if sensor and sensor.is_set():
                sensor.clear()
                watcher.trigger(seconds)
            if (bgr := convert()) is not None:
                consider(bgr if is_still else watcher.look(seconds, bgr))
    consider(watcher.flush(seconds))


class Cameras:
    """Keeps one thread running for each camera in the app, and the link to the MQTT broker."""

    def __init__(self) -> None:
        self._lock = FileLock(settings.DATA_FOLDER / "cameras.lock", thread_local=False)
        self._running: dict[Camera, tuple[Loop, threading.Event, threading.Event]] = {}
        self._bridge: Bridge | None = None

    def tend(self) -> None:
        with suppress(Timeout):  # another Cutis on this folder has them
            if not self._lock.is_locked:
                self._lock.acquire(timeout=0)
            self._follow(list(Camera.objects.all()), Setting.read("mqtt"))

    def _follow(self, cameras: list[Camera], broker: str | None) -> None:
        for camera in self._running.keys() - set(cameras):
            loop, _, stopped = self._running.pop(camera)
            stopped.set()
            loop.stop()
        for camera in set(cameras) - self._running.keys():
            self._running[camera] = _start(camera)
        if self._bridge and self._bridge.url != broker:
            self._bridge.close()
            self._bridge = None
        if broker:
            self._bridge = self._bridge or Bridge(broker)
            self._bridge.update(
                [(camera.topic, sensor) for camera, (_, sensor, _) in self._running.items() if camera.topic]
            )


def _start(camera: Camera) -> tuple[Loop, threading.Event, threading.Event]:
    sensor, stopped, last = threading.Event(), threading.Event(), [""]

    def report(status: str) -> None:
        if status != last[0] or status == capture.KEPT:
            Camera.objects.filter(pk=camera.pk).update(status=f"{timezone.localtime():%Y-%m-%d %H:%M}: {status}")
        last[0] = status

    def run() -> None:
        try:
            source = Source(camera.source)
            sensor.clear()
            watch(source, report, sensor if camera.topic else None, stopped.is_set)
            if source.ends and not capture.is_paused():
                loop.stop()
        except InputError as error:
            report(f"{error} Trying again.")

    loop = Loop("Cameras", run, timedelta(seconds=2))
    loop.start()
    return loop, sensor, stopped
