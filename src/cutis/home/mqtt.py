"""Motion sensors and the pause switch over MQTT, with Home Assistant's discovery."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from django.db import DatabaseError, close_old_connections
from paho.mqtt.client import Client, MQTTMessage, topic_matches_sub
from paho.mqtt.enums import CallbackAPIVersion

from cutis.errors import CutisError, InputError
from cutis.home import capture, sync
from cutis.records import rounds
from cutis.records.models import Finding, Person

_MOST_BYTES = 100_000


def broker_at(url: str) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        whole = url.count("@") == parts.netloc.count("@")  # a bare #, / or ? in a password ends the address there
        if parts.scheme in ("mqtt", "mqtts") and whole and parts.hostname and parts.port != 0:
            return parts
    raise InputError(
        "A broker is written mqtt://USER:PASSWORD@HOST:1883, or with mqtts. In a password, # is %23, / is %2F and "
        "? is %3F."
    )


def check_topic(topic: str) -> None:
    levels = topic.split("/")
    if any(len(level) > 1 and set(level) & {"+", "#"} for level in levels) or "#" in levels[:-1]:
        raise InputError("In an MQTT topic, + stands for one whole level, and # only for the last.")


def says_motion(payload: bytes) -> bool:
    """Home Assistant's `on`, Zigbee2MQTT's `occupancy`, or Frigate's `ON`, count of people, or event."""
    try:
        said = json.loads(payload[:_MOST_BYTES])
    except (ValueError, RecursionError):
        said = payload[:20].decode(errors="replace")
    if isinstance(said, dict):
        if isinstance(event := said.get("after"), dict):
            return event.get("label") == "person" and said.get("type") != "end"
        said = next((said[key] for key in ("occupancy", "presence", "motion", "state") if key in said), False)
    return said > 0 if isinstance(said, int) else str(said).strip().casefold() in ("on", "true", "detected", "motion")


class Bridge:
    def __init__(self, url: str) -> None:
        parts, self.url, self.name = broker_at(url), url, f"cutis_{sync.installation()[:8]}"
        self._sensors: Sequence[tuple[str, threading.Event]] = []
        self._subscribed, self._told, self._refusal = set[str](), dict[str, str](), "no answer yet"
        # Under a new id, the broker would publish a dead connection's "offline" after the next one's "online".
        self._client = Client(CallbackAPIVersion.VERSION2, client_id=self.name)
        self._client.on_subscribe, self._denied = self._answered, False
        if parts.username:
            self._client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
        if parts.scheme == "mqtts":
            self._client.tls_set()
        self._client.will_set(f"{self.name}/status", "offline", retain=True)
        self._client.on_connect, self._client.on_message = self._connected, self._heard
        self._client.reconnect_delay_set(1, 20)
        self._client.connect_async(parts.hostname or "", parts.port or (8883 if parts.scheme == "mqtts" else 1883))
        self._client.loop_start()
        self._patience = 5

    def update(self, sensors: Sequence[tuple[str, threading.Event]]) -> None:
        self._sensors = sensors
        if not self._client.is_connected():
            if (patience := self._patience) <= 0:
                raise CutisError(f"The MQTT broker is not connected ({self._refusal}).")
            self._patience = patience - 1
            return
        subscribed, told = self._subscribed, self._told
        for topic in {f"{self.name}/pause/set", *(topic for topic, _ in sensors)} - subscribed:
            self._client.subscribe(topic, qos=1)
            subscribed.add(topic)
        for topic, payload in self._messages().items():
            if told.get(topic) != payload:
                self._client.publish(topic, payload, qos=1, retain=True)
                told[topic] = payload
        if self._denied:
            raise CutisError("The MQTT broker does not let this user read a sensor's topic or the pause switch.")

    def close(self) -> None:
        self._client.publish(f"{self.name}/status", "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def _messages(self) -> dict[str, str]:
        """Counts and a date: anyone on the broker can read them."""
        due = min(
            filter(None, (day for _, day in rounds.with_due_days(Person.objects.filter(subject=None)))), default=None
        )
        entities: list[tuple[str, str, str, dict[str, str]]] = [
            ("switch", "pause", "ON" if capture.is_paused() else "OFF", {"command_topic": f"{self.name}/pause/set"}),
            ("sensor", "open_alerts", str(Finding.objects.filter(state="confirmed").count()), {}),
            ("sensor", "next_check", str(due), {"device_class": "date"}),
        ]
        messages = {f"{self.name}/status": "online"}
        for kind, entity, state, more in entities:
            config = {"name": entity.replace("_", " ").capitalize(), "unique_id": f"{self.name}_{entity}", **more}
            config |= {"state_topic": f"{self.name}/{entity}", "availability_topic": f"{self.name}/status"}
            device = {"device": {"identifiers": [self.name], "name": "Cutis"}}
            messages[f"homeassistant/{kind}/{self.name}/{entity}/config"] = json.dumps(config | device)
            messages[f"{self.name}/{entity}"] = state
        return messages

    def _connected(self, client: Client, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        self._subscribed, self._told, self._refusal = set(), {}, str(reason) if reason.is_failure else "it dropped"
        self._denied = False

    def _answered(self, client: Client, data: Any, message_id: int, reasons: Any, properties: Any) -> None:
        self._denied |= any(reason.is_failure for reason in reasons)

    def _heard(self, client: Client, data: Any, message: MQTTMessage) -> None:
        if message.topic == f"{self.name}/pause/set":
            word = message.payload.strip().upper()
            # A retained OFF is old news, and must not undo a pause made since.
            if word == b"ON" or (word == b"OFF" and not message.retain):
                close_old_connections()
                with suppress(DatabaseError):  # the switch then shows that it did not move
                    capture.set_paused(word == b"ON")
        elif not message.retain and says_motion(bytes(message.payload)):
            for _, sensor in (pair for pair in self._sensors if topic_matches_sub(pair[0], message.topic)):
                sensor.set()
