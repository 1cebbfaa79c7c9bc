"""Network training: the only part of Cutis that needs PyTorch."""

from importlib import import_module

from cutis.errors import UsageError

try:
    for _name in ("torch", "timm", "onnx"):
        import_module(_name)
except ModuleNotFoundError as error:
    raise UsageError(
        "Training a network needs the extra `train`. In a copy of Cutis's source, run: "
        'pip install ".[train]". `photo-head` trains without it.'
    ) from error
