"""Network training: the only part of Cutis that needs PyTorch."""

from importlib.util import find_spec

from cutis.errors import UsageError

if not all(find_spec(name) for name in ("torch", "timm", "onnx")):
    raise UsageError(
        "Training a network needs the extra `train`. In a copy of Cutis's source, run: "
        'pip install ".[train]". `photo-head` trains without it.'
    )
