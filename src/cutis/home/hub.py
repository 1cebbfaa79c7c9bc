"""The hub's end of sync. Every query starts from the home that the token names."""

import hashlib
import json
from datetime import timedelta
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet, Sum
from django.utils import timezone

from cutis.errors import InputError, naming_faults
from cutis.home.messages import MOST_ROWS, Batch, Receipt, Row, State, Table
from cutis.records import storage, versions
from cutis.records.accounts import digest_of, new_secret
from cutis.records.models import CopiedFile, Copy, Home
from cutis.tables.containers import check_depth

MOST_BYTES_A_HOME, MOST_ROWS_A_HOME = 200 * 10**9, 10_000_000


def add_home(name: str) -> str:
    """Returns its token. For a home that exists, the old token stops working and the data stays."""
    secret, digest = new_secret()
    Home.objects.update_or_create(name=name, defaults={"digest": digest})
    return secret


def home_of(token: str) -> Home | None:
    return Home.objects.filter(digest=digest_of(token)).first()


def state_of(home: Home) -> State:
    Home.objects.filter(pk=home.pk).update(seen=timezone.now())
    model = versions.adopted("closeup")
    digest = model.digest if model else None
    return State(installation=home.installation, batches=home.batches, last_batch=home.last_batch, model=digest)


@transaction.atomic
def apply(home: Home, batch: Batch) -> Receipt:
    _check_values(batch)
    home = Home.objects.select_for_update().get(pk=home.pk)
    if batch.follows != home.batches or (batch.step != "start" and batch.installation != home.installation):
        raise InputError("The batch is out of step; sync again")
    needed = {row.digest for row in batch.rows if row.digest and row.values is not None}
    if missing := needed - set(home.files.filter(digest__in=needed).values_list("digest", flat=True)):
        return Receipt(missing=sorted(missing))
    if home.batches % 100 == 99 and home.copies.count() > MOST_ROWS_A_HOME and any(row.values for row in batch.rows):
        raise InputError(f"A home may keep {MOST_ROWS_A_HOME:,} rows on the hub")
    if batch.step == "start":
        home.copies.update(stale=True)
    rows, freed = {(row.table, row.id): row for row in batch.rows}, set[str]()
    replaced = [
        home.copies.filter(table=table, row__in=[key for name, key in rows if name == table])
        for table in {t for t, _ in rows}
    ]
    for copies in replaced + [home.copies.filter(stale=True)] * (batch.step == "finish"):
        freed |= set(copies.values_list("digest", flat=True))
        copies.delete()
    kept = [row for row in rows.values() if row.values is not None]
    Copy.objects.bulk_create(
        [Copy(home=home, table=r.table, row=r.id, values=r.values, digest=r.digest or "") for r in kept]
    )
    _unused().filter(home=home, **({} if batch.step == "finish" else {"digest__in": freed})).delete()
    home.installation, home.batches, home.last_batch = batch.installation, home.batches + 1, batch.id
    home.save(update_fields=["installation", "batches", "last_batch"])
    return Receipt(missing=[])


def _check_values(batch: Batch) -> None:
    """Only what either database can store and give back: no NaN, NUL or half a character."""
    with naming_faults("The batch", "it holds a value that cannot be stored"):
        for row in batch.rows:
            check_depth(row.values)
            text = json.dumps(row.values, allow_nan=False, ensure_ascii=False).encode()
            if b"\\u0000" in text.replace(b"\\\\", b""):
                raise ValueError("a NUL character")


def _unused() -> QuerySet[CopiedFile]:
    return CopiedFile.objects.filter(~Exists(Copy.objects.filter(home=OuterRef("home"), digest=OuterRef("digest"))))


def drop_unclaimed() -> None:
    """Photos that arrived for a batch that never did."""
    _unused().filter(added__lt=timezone.now() - timedelta(1)).delete()


def add_file(home: Home, digest: str, content: bytes) -> None:
    if hashlib.sha256(content).hexdigest() != digest:
        raise InputError("The photo arrived damaged")
    if (home.files.aggregate(used=Sum("size"))["used"] or 0) + len(content) > MOST_BYTES_A_HOME:
        raise InputError(f"A home may keep {MOST_BYTES_A_HOME // 10**9} GB on the hub")
    file = CopiedFile(home=home, digest=digest, size=len(content))
    file.file = f"homes/{home.pk.hex}/{file.pk.hex}"
    try:
        with storage.storing(file.file, content):
            file.save()
    except IntegrityError:  # it is here already
        return


def rows_of(home: Home, table: Table, after: UUID | None) -> list[Row]:
    copies = home.copies.filter(table=table, **({"row__gt": after} if after else {})).order_by("row")[:MOST_ROWS]
    return [Row(table=table, id=copy.row, values=copy.values, digest=copy.digest or None) for copy in copies]
