"""The home's end of sync. The home is the only author of its rows, so there is nothing to merge."""

import hashlib
import io
import ipaddress
import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast
from uuid import UUID, uuid4

import httpx
from django.conf import settings
from django.db import transaction
from filelock import FileLock
from pydantic import TypeAdapter, ValidationError

from cutis.errors import CutisError, InputError, UsageError, naming_faults
from cutis.home.messages import MOST_ROWS, Batch, Contribution, Receipt, Row, State, Table
from cutis.learn.model_file import ModelFile
from cutis.records import outbox, schema, storage, versions
from cutis.records.models import Account, Person, Photo, Setting, StoredModel, Unsent

_MOST_BATCH_BYTES = 5_000_000
_AHEAD = (
    "The hub holds data for this home that this folder lacks. To fetch it, run `cutis sync --restore` on an empty "
    "folder. To replace it with what is here, run `cutis sync --overwrite`."
)


@dataclass
class Connection:
    url: str
    token: str
    certificate: str = ""
    """In PEM, for a hub that signed its own."""
    batches: int = 0
    last_batch: str | None = None
    unanswered: list[str] = field(default_factory=list)
    step: str = ""
    published: str | None = "not asked yet"
    """The digest of the hub's model at the last sync."""

    def save(self) -> None:
        Setting.write("hub", asdict(self))


def installation() -> str:
    return str(Setting.objects.get_or_create(key="installation", defaults={"value": str(uuid4())})[0].value)


def _lock() -> FileLock:
    return FileLock(settings.DATA_FOLDER / "sync.lock")


def connect(url: str, token: str, certificate: str = "") -> None:
    """Turn sync on. Nothing of a person is sent until they have agreed."""
    try:
        parts, loopback = httpx.URL(url), False
    except httpx.InvalidURL:
        raise UsageError("A hub's address is written https://HOST:PORT.") from None
    with suppress(ValueError):
        loopback = parts.host == "localhost" or ipaddress.ip_address(parts.host).is_loopback
    if not parts.host or parts.scheme not in (("http", "https") if loopback else ("https",)):
        raise UsageError("A hub on another machine needs HTTPS: its address is written https://HOST:PORT.")
    if not token.strip().isascii() or not token.strip().isprintable():
        raise UsageError("That is not a token from a hub.")
    certificate = certificate.encode("ascii", "ignore").decode()  # ssl takes no byte order mark, nor an editor's spaces
    with _lock():
        given = {"url": url.rstrip("/"), "token": token.strip(), "certificate": certificate}
        with _talking(connection := Connection(**Setting.read("hub", {}) | given)) as client:
            _state(client)
        connection.save()


def disconnect() -> None:
    with _lock():
        Setting.write("hub", None)


@contextmanager
def _talking(connection: Connection) -> Iterator[httpx.Client]:
    def check(reply: httpx.Response) -> None:
        if not reply.is_success:
            raise CutisError(f"The hub refused: {_cause(reply)}.")

    try:
        # Python on macOS knows no authorities, and httpx brings its own.
        own = connection.certificate
        trust = ssl.create_default_context(cadata=own) if own else httpx.create_ssl_context()
    except ssl.SSLError:
        raise UsageError("The hub's certificate must be in PEM, from BEGIN CERTIFICATE to its end.") from None
    try:
        options: dict[str, Any] = {"timeout": 120, "event_hooks": {"response": [check]}, "trust_env": False}
        headers = {"Authorization": f"Bearer {connection.token}"}
        with httpx.Client(base_url=f"{connection.url}/api/hub", headers=headers, verify=trust, **options) as client:
            yield client
    except (httpx.HTTPError, ssl.SSLError) as error:
        raise CutisError(
            f"The hub cannot be reached ({error}). Nothing is lost; sync goes on where it stopped."
        ) from None
    except ValidationError as error:
        raise CutisError(f"The hub's answer makes no sense: {error.errors()[0]['msg']}.") from None


def _cause(reply: httpx.Response) -> str:
    """A proxy before the hub answers with a page, or with nothing."""
    causes = {401: "it does not know this token", 404: "it is no hub, or lacks what was asked for"}
    causes[413] = "it, or a proxy before it, takes nothing this large"
    if reply.status_code in causes:
        return causes[reply.status_code]
    if reply.has_redirect_location:
        return f"it has moved to {reply.headers['location'][:200]}. Connect to its new address"
    with suppress(ValueError, TypeError, KeyError):
        return str(json.loads(reply.read())["detail"])[:300].rstrip(".")
    return f"it answers {reply.status_code} {reply.reason_phrase}. Nothing is lost; sync goes on where it stopped"


def _state(client: httpx.Client) -> State:
    return State.model_validate_json(client.get("state").content)


def _connection() -> Connection:
    if not (stored := Setting.read("hub")):
        raise UsageError("Sync is off. Turn it on in the app's settings, or with --hub and --token.")
    return Connection(**stored)


def sync(overwrite: bool = False) -> dict[str, Any]:
    """Send what changed, and follow the hub's model. With nothing new this is one request and a few queries."""
    with _lock(), _talking(connection := _connection()) as client:
        state, sent = _state(client), {"rows": 0, "photos": 0}
        # First, so that a rollback arrives even if the sending fails.
        went_back_to, last = _follow_model(connection, state), _last_batch(state)
        if state.batches == connection.batches + 1 and last in connection.unanswered:
            connection.batches, connection.last_batch = state.batches, last
        in_step = (state.batches, last) == (connection.batches, connection.last_batch)
        foreign = state.installation and str(state.installation) != installation()
        if not overwrite and (foreign or (not in_step and state.batches >= connection.batches)):
            raise CutisError(_AHEAD)
        if overwrite or not in_step or not (state.batches or connection.step):  # a new hub, or one that lost its data
            _start_over(connection, state)
        asked = set[str]()
        while (unsent := list(Unsent.objects.order_by("pk")[:MOST_ROWS])) or connection.step:
            _send(client, connection, unsent, sent, asked)
        return sent | {"model": _install(client, state.model) or went_back_to}


def _follow_model(connection: Connection, state: State) -> str | None:
    """Names the model now in use, if it is another. Until the hub changes its mind, the home's own choice stands."""
    if state.model == connection.published:
        return None
    with transaction.atomic():
        before, connection.published = versions.adopted("closeup"), state.model
        versions.follow_hub(state.model)
        connection.save()
        after = versions.adopted("closeup")
    return None if after == before else after.version if after else "bundled"


def _last_batch(state: State) -> str | None:
    return str(state.last_batch) if state.last_batch else None


@transaction.atomic
def _start_over(connection: Connection, state: State) -> None:
    """Queue every row. Once they are sent, the hub drops whatever else it holds of this home."""
    Unsent.objects.all().delete()
    for person in Person.objects.exclude(backed_up=False, contributes=False):
        outbox.note_everything_of(person)
    connection.batches, connection.last_batch, connection.step = state.batches, _last_batch(state), "start"
    connection.save()


def _send(
    client: httpx.Client, connection: Connection, unsent: list[Unsent], sent: dict[str, int], asked: set[str]
) -> None:
    rows, files = _rows(unsent)
    while len(unsent) > 1 and sum(len(row.model_dump_json().encode()) for row in rows) > _MOST_BATCH_BYTES:
        rows, files = _rows(unsent := unsent[: len(unsent) // 2])
    step: Any = "start" if connection.step == "start" else "" if unsent else "finish"
    batch = Batch(installation=UUID(installation()), id=uuid4(), follows=connection.batches, step=step, rows=rows)
    connection.unanswered = [*connection.unanswered[-50:], str(batch.id)]
    connection.save()
    reply = client.post("batch", content=batch.model_dump_json(), headers={"Content-Type": "application/json"})
    if missing := Receipt.model_validate_json(reply.content).missing:
        if asked.issuperset(missing):
            raise CutisError("The hub does not keep the photos that it is sent. Sync goes on where it stopped.")
        asked.update(missing)
        for digest in missing:
            try:
                # As a file, which goes in pieces: over TLS the timeout is for a whole write, however slow the line.
                client.put(f"files/{digest}", content=io.BytesIO(storage.read(files[digest])))
            except (FileNotFoundError, KeyError):
                if digest not in files or Photo.objects.filter(file=files[digest]).exists():
                    raise CutisError(
                        "A photo that the hub asks for is missing here. Restore it, or delete it."
                    ) from None
            sent["photos"] += 1
        return
    with transaction.atomic():
        Unsent.objects.filter(pk__in=[row.pk for row in unsent]).delete()
        connection.batches, connection.last_batch, connection.unanswered = batch.follows + 1, str(batch.id), []
        connection.step = {"start": "sending", "finish": ""}.get(step, connection.step)
        connection.save()
    asked.clear()
    sent["rows"] += len(rows)


def _rows(unsent: list[Unsent]) -> tuple[list[Row], dict[str, str]]:
    """Each row as it is now, and the photos' files by digest."""
    rows, files = list[Row](), dict[str, str]()
    for name, table in outbox.TABLES.items():
        ids = list(dict.fromkeys(row.row for row in unsent if row.table == name))
        found = (table.objects if name == "person" else table.objects.select_related("person")).in_bulk(ids)
        rows += [_copy(cast(Table, name), key, found.get(key)) for key in ids]
        if name == "photo":
            rows += [_contribution(key, found.get(key)) for key in ids]
            files = {photo.digest: photo.file for photo in found.values()}
    return rows, files


def _copy(table: Table, key: UUID, row: Any) -> Row:
    """A row that is gone, or whose person has not agreed, is a deletion."""
    if row is None or not getattr(row, "person", row).backed_up or (table == "photo" and row.kind == "hand"):
        return Row(table=table, id=key, values=None)
    return Row(table=table, id=key, values=schema.as_row(row), digest=getattr(row, "digest", None))


def _contribution(key: UUID, photo: Photo | None) -> Row:
    if not (photo and photo.person.contributes and photo.diagnosis and photo.result.get("kind") == "closeup"):
        return Row(table="contribution", id=key, values=None)
    given = Contribution(person=photo.person_id, diagnosis=photo.diagnosis, window=photo.result["window"])
    return Row(table="contribution", id=key, values=given.model_dump(mode="json"), digest=photo.digest)


def _install(client: httpx.Client, digest: str | None) -> str | None:
    """A model that this home rolled back stays stored, and so is not installed again."""
    if digest is None or StoredModel.objects.filter(digest=digest).exists():
        return None
    content = _download(client, "model", digest)
    card = ModelFile.parse(content, Path("The hub's model")).card
    if card.holds_cases or card.method != "photo-head" or not {"melanoma", "nevus"} <= set(card.classes):
        raise InputError("The hub's model is not a close-up classifier without cases, so it was not installed.")
    with transaction.atomic():
        stored = versions.store_model("From the hub", content, "closeup")
        stored.figures = asdict(card)["figures"]
        versions.set_adopted(stored, True)
    return stored.version


def _download(client: httpx.Client, path: str, digest: str | None) -> bytes:
    content = client.get(path).content
    if hashlib.sha256(content).hexdigest() != digest:
        raise CutisError("A file from the hub is damaged: its SHA-256 differs.")
    return content


def restore() -> dict[str, Any]:
    """Fetch a lost home into an empty one. The rows commit together, and files already fetched are kept for a rerun."""
    with _lock(), _talking(connection := _connection()) as client:
        if Person.objects.exists():
            raise UsageError(f"{settings.DATA_FOLDER} holds people already. Restore into an empty --data.")
        state, tables = _state(client), {name: list(_fetch(client, name)) for name in outbox.TABLES}
        for row in tables["photo"]:
            if not storage.is_safe(name := str((row.values or {}).get("file"))):
                raise CutisError("The hub's answer names a file outside the data folder.")
            storage.keep_for_now(name, partial(_download, client, f"files/{row.digest}", row.digest))
        if _state(client).batches != state.batches:
            raise CutisError("Another Cutis is still syncing with this token. Stop it, then restore again.")
        with naming_faults("The hub's copy", "it is damaged"), transaction.atomic():
            _insert(tables)
            _follow_model(connection, state)
            Setting.write("installation", str(state.installation or uuid4()))
            # What was not restored, such as the contributions of someone with no backup, could never be withdrawn.
            _start_over(connection, state)
        return {
            "people": Person.objects.count(),
            "photos": Photo.objects.count(),
            "model": _install(client, state.model),
        }


def _fetch(client: httpx.Client, table: str) -> Iterator[Row]:
    after: dict[str, str] = {}
    while rows := TypeAdapter(list[Row]).validate_json(client.get("rows", params={"table": table, **after}).content):
        if after and rows[-1].id <= UUID(after["after"]):
            raise CutisError("The hub's answer makes no sense: it repeats its rows.")
        yield from rows
        after = {"after": str(rows[-1].id)}


def _insert(tables: dict[str, list[Row]]) -> None:
    """A sync that was cut off can leave a row whose parent never arrived; it is dropped, or its link is."""
    present: set[str | None] = {None}
    for name, table in outbox.TABLES.items():
        links = [field for field in table._meta.concrete_fields if field.is_relation]
        kept = []
        for values in (row.values or {} for row in tables[name]):
            dangling = [link for link in links if values.get(link.attname) not in present]
            if all(link.null and link.name != "mole" for link in dangling):
                kept.append(schema.from_row(table, values | {link.attname: None for link in dangling}))
        table.objects.bulk_create(kept, batch_size=500)
        present |= {str(row.pk) for row in kept}
    storage.claim(Photo.objects.values("file"))
    for admin in Account.objects.filter(role="admin").order_by("added")[:1]:
        admin.people.add(*Person.objects.all())
