"""Many machines: the only part of Cutis that needs Dask."""

from importlib import import_module

from cutis.errors import UsageError

try:
    import_module("distributed")
except ImportError as error:
    raise UsageError(
        'A cluster needs the extra `cluster`. In a copy of Cutis\'s source, run: pip install ".[cluster]".'
    ) from error
