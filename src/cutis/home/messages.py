"""What a home and its hub say to each other."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

MOST_ROWS = 500
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Table = Literal["person", "round", "mole", "photo", "sighting", "finding", "note", "contribution"]


class Row(BaseModel):
    table: Table
    id: UUID
    values: dict[str, Any] | None
    """None deletes it."""
    digest: Digest | None = None


class Batch(BaseModel):
    """Applied whole, and only on top of the batch that it follows, so a late copy changes nothing."""

    installation: UUID
    id: UUID
    follows: int = Field(ge=0, lt=2**62)
    step: Literal["", "start", "finish"] = ""
    """Between `start` and `finish` the home sends everything; what it did not send is then dropped."""
    rows: list[Row] = Field(max_length=2 * MOST_ROWS)


class Receipt(BaseModel):
    missing: list[Digest]
    """The photos to send before the batch can be applied."""


class State(BaseModel):
    installation: UUID | None
    batches: int
    last_batch: UUID | None
    model: Digest | None


class Contribution(BaseModel):
    person: UUID
    diagnosis: str = Field(max_length=40)
    window: tuple[int, int, int, int]
