from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save, pre_delete


class Records(AppConfig):
    name = "cutis.records"

    def ready(self) -> None:
        from cutis.records import outbox

        for table in outbox.TABLES.values():
            post_save.connect(outbox.note_change, table)
            pre_delete.connect(outbox.note_change, table)
        for table in self.get_models():
            if hasattr(table, "file"):
                pre_delete.connect(_discard_file, table)


def _discard_file(instance: Any, **_: Any) -> None:
    from cutis.records.storage import discard

    if instance.file:
        discard(instance.file)
