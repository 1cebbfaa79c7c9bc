"""The database's version, and its rows as plain values that outlive any version."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Field, Model

from cutis.errors import InputError, naming_faults


def applied() -> str | None:
    return max((name for app, name in MigrationLoader(connection).applied_migrations if app == "records"), default=None)


def latest() -> str:
    return MigrationLoader(None).graph.leaf_nodes("records")[0][1]


def check_known(version: str) -> None:
    if ("records", version) not in MigrationLoader(None).graph.nodes:
        raise InputError("This data is from a newer Cutis. Upgrade to open it.")


def move_to(version: str | None) -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(targets := [("records", version)] if version else executor.loader.graph.leaf_nodes()):
        executor.migrate(targets)


def tables_at(version: str) -> list[type[Model]]:
    """The models as they were at that version."""
    apps = MigrationLoader(None).project_state(("records", version)).apps
    return sorted(apps.get_app_config("records").get_models(include_auto_created=True), key=lambda m: m._meta.db_table)


def as_row(instance: Model) -> dict[str, Any]:
    values = {field.attname: getattr(instance, field.attname) for field in instance._meta.concrete_fields}
    return {name: str(value) if isinstance(value, date | UUID) else value for name, value in values.items()}


def from_row(table: type[Model], row: Mapping[str, Any]) -> Model:
    """A column that the row lacks takes its default."""
    fields = [field for field in table._meta.concrete_fields if field.attname in row]
    with naming_faults(f"a row of {table._meta.db_table}", "a value does not fit its column"):
        return table(**{field.attname: _value(field, row[field.attname]) for field in fields})


def _value(field: "Field[Any, Any]", written: Any) -> Any:
    """Django would also make text of a list, 2 of 2.5, and a time with no zone into a local one."""
    value = field.to_python(written)
    changed = not isinstance(value, date | UUID) and value is not written and value != written
    if changed or (isinstance(value, datetime) and value.tzinfo is None) or (value is None and not field.null):
        raise ValueError(f"{field.attname} is {written!r:.60}")
    return value
