"""Refuse an ONNX graph that could read files or never end. ONNX Runtime has no switch for either.

The `onnx` package comes only with training, so the few fields that matter are read from the protobuf directly.
"""

from collections.abc import Iterator

from cutis.errors import InputError

MAX_NODES = 100_000
_MAX_DEPTH = 50
# By field number in onnx.proto: where each message holds others that may hold a tensor or a node.
_INNER = {
    "model": {7: "graph", 25: "function"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": {},
}
_OPERATOR, _DOMAIN, _EXTERNAL_DATA, _DATA_LOCATION = 4, 7, 13, 14
_LOOPS = (b"Loop", b"Scan", b"SequenceMap")


def check_graph(graph: bytes) -> None:
    if graph[4:8] == b"ORTM":  # ONNX Runtime would take it for its own format, and not for what is checked here
        raise InputError("it is not ONNX")
    waiting, nodes = [("model", memoryview(graph), 0)], 0
    while waiting:
        kind, message, depth = waiting.pop()
        if kind == "function":
            raise InputError("the network defines functions of its own")
        for number, value in _fields(message):
            if kind == "tensor" and (number == _EXTERNAL_DATA or (number == _DATA_LOCATION and value != 0)):
                raise InputError("the network refers to a file outside the model")
            if isinstance(value, int):
                continue
            if kind == "node" and ((number == _OPERATOR and value in _LOOPS) or (number == _DOMAIN and value)):
                raise InputError(f"the network uses {bytes(value[:60]).decode(errors='replace')}, which is not run")
            if inner := _INNER[kind].get(number):
                waiting.append((inner, value, depth + 1))
                if (nodes := nodes + 1) > MAX_NODES or depth > _MAX_DEPTH:
                    raise InputError(f"a network may have {MAX_NODES:,} parts, nested {_MAX_DEPTH} deep, at most")


def _fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type not in (0, 1, 2, 5) or tag >= 2**32:
            raise ValueError("it is not a protobuf")
        size, at = (8 if wire_type == 1 else 4, at) if wire_type in (1, 5) else _varint(message, at)
        if wire_type == 0:
            yield number, size
        elif (at := at + size) > len(message):
            raise ValueError("a field runs past its end")
        else:
            yield number, message[at - size : at]


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(message[at : at + 10]):
        value |= (byte & 127) << 7 * index
        if byte < 128:
            return value, at + index + 1
    raise ValueError("a number runs past its end")
