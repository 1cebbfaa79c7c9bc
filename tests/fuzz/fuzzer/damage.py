"""Ways to damage bytes, text, JSON, arrays and archives. Each takes a `random.Random`."""

import io
import json
import re
import zipfile

import numpy as np

NUMBERS = [0, 1, -1, 2, 3, 7, 255, 4001, 65536, 2**31 - 1, 2**31, 2**63, -(2**63), 10**30, 0.5, -0.5, 1e-320, 1e308]
NUMBERS += [float("nan"), float("inf")]
WORDS = ["", " ", "x", "1", "-", "n/a", "\0", "é", "²", "１", "/", ".", "..", "../x", "a" * 300, '"', ",", "\n", "1,5"]
VALUES = [*NUMBERS, *WORDS, "\ud800", None, True, [], {}, [[]], [None], {"": {}}, json.loads("[" * 60 + "]" * 60)]


def in_bytes(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        at, size = rng.randrange(len(content) + 1), rng.choice([1, 1, 2, 4, 30])
        other = rng.randrange(len(content) + 1)
        match rng.randrange(8):
            case 0:
                del content[at:]
            case 1:
                del content[at : at + size]
            case 2:
                content[at:at] = content[other : other + size]
            case 3:
                content[at : at + size] = rng.choice([b"\0", b"\xff", b"\x7f"]) * size
            case _:
                content[at : at + 1] = bytes(byte ^ 1 << rng.randrange(8) for byte in content[at : at + 1])
    return bytes(content)


def in_text(rng, content):
    """Replaces whole numbers and words, or drops or repeats a line, which gets further into a parser."""
    lines = content.splitlines(keepends=True)
    if rng.random() < 0.15:
        lines[rng.randrange(len(lines))] *= rng.choice([0, 2])
        return b"".join(lines)
    words = list(re.finditer(rb"[\w.-]+", content))
    numbers = [word for word in words if word[0][-1:].isdigit()] or words
    word = rng.choice(rng.choice([words, numbers]))
    new = rng.choice([str(rng.choice(NUMBERS)).encode(), rng.choice(WORDS).encode(), rng.choice(words)[0]])
    return content[: word.start()] + new + content[word.end() :]


def in_value(rng, value):
    if not (value and isinstance(value, dict | list)) or rng.random() < 0.07:
        return rng.choice([*VALUES, [value], str(value)])
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    elif isinstance(value, list) and rng.random() < 0.1:
        value.append(value[key])
    else:
        value[key] = in_value(rng, value[key])
    return value


def in_json(rng, content):
    return json.dumps(in_value(rng, json.loads(content))).encode()


def in_array(rng, content):
    array = np.load(io.BytesIO(content))
    changes = [lambda a: a[None], lambda a: a.T, np.ravel, lambda a: a.astype(str), lambda a: np.stack([a, a], -1)]
    changes += [lambda a: a[:-1], lambda a: a[:0], lambda a: a[..., :1], lambda a: a[0]] * bool(
        array.ndim and array.size
    )
    if array.dtype.kind != "U":
        changes += [lambda a: a * 1.0, lambda a: a != 0, lambda a: a * 0]
        changes += [lambda a: np.where(np.arange(a.size).reshape(a.shape) == a.size // 2, np.array(number), a)] * 4
        number = rng.choice([-1, 10**6, 2**40, np.inf, np.nan])
    np.save(file := io.BytesIO(), rng.choice(changes)(array))
    return file.getvalue()


def in_archive(rng, content, only=""):
    """Damages one member and packs it again, so that no checksum gives it away."""
    members = _members(content)
    name = rng.choice([name for name, member in members.items() if member and re.search(only, name)])
    if (chance := rng.random()) < 0.05:
        del members[name]
    elif chance < 0.08:
        members[rng.choice(["../escaped", "files/../../escaped"])] = members[name]
    else:
        members[name] = (in_bytes if chance < 0.2 else _BY_SUFFIX.get(name.split(".")[-1], in_bytes))(
            rng, members[name]
        )
    return _packed(members, zipfile.ZIP_STORED)


def timeless(content):
    """The archive with no trace of when it was made, so that each run damages the same bytes."""
    when = re.compile(rb"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?")
    members = {name: when.sub(rb"2024-05-06\g<1>07:08:09", member) for name, member in _members(content).items()}
    return _packed(members, zipfile.ZIP_DEFLATED)


def _members(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def _packed(members, packing):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
        for name, member in members.items():
            packed.writestr(zipfile.ZipInfo(name), member, packing)
    return file.getvalue()


def _in_json_lines(rng, content):
    lines = content.splitlines()
    at = rng.randrange(len(lines))
    lines[at] = in_json(rng, lines[at])
    return b"".join(line + b"\n" for line in lines)


_BY_SUFFIX = {"json": in_json, "jsonl": _in_json_lines, "npz": in_archive, "npy": in_array}
_BY_SUFFIX |= dict.fromkeys(["txt", "xml", "rels"], in_text)
