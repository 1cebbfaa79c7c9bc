"""Open zip and JSON, the containers of workbooks, masks, models and backups, within bounds."""

import io
import json
import zipfile
from typing import Any

from cutis.errors import InputError

MAX_DEPTH = 50
MAX_MEMBERS = 10_000
_TOO_DEEP = f"JSON may be nested {MAX_DEPTH} deep at most"


def parse_json(content: bytes) -> Any:
    try:
        value = json.loads(content)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    check_depth(value)
    return value


def check_depth(value: Any) -> None:
    level: list[Any] = [[value]]
    for _ in range(MAX_DEPTH + 1):
        contents = (outer.values() if isinstance(outer, dict) else outer for outer in level)
        if not (level := [inner for content in contents for inner in content if isinstance(inner, (dict, list))]):
            return
    raise InputError(_TOO_DEEP)


def unzip(content: bytes, most_bytes: int) -> dict[str, bytes]:
    """Every member, in memory. A name is only ever a key, so nothing can be written anywhere."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if len(archive.infolist()) > MAX_MEMBERS:
        raise InputError(f"it may hold {MAX_MEMBERS:,} parts at most")
    if sum(member_sizes(archive).values()) > most_bytes:
        raise InputError(f"it may unpack to {most_bytes // 10**6:,} MB at most")
    return {name: read_member(archive, name) for name in archive.namelist()}


def member_sizes(archive: zipfile.ZipFile) -> dict[str, int]:
    """The stated sizes, which `read_member` holds the members to."""
    # `zipfile` unpacks bzip2 and LZMA without any bound, whatever size a member states.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise InputError("it is packed in an unusual way; only deflate is read")
    sizes = {member.filename: member.file_size for member in archive.infolist()}
    if len(sizes) < len(archive.infolist()):
        raise InputError("two parts of it have the same name")
    return sizes


def read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    """`ZipFile.read` would first inflate up to 2 GB of a member that understates its size."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)
