"""The floor of `cutis analyze`: a process that imports the libraries and opens the networks, with none of Cutis.

`record PHOTO FOLDER` analyses the photo, and saves each network that it opened with the weights as they were bound.
`load FOLDER THREADS [MODULE...]` opens those. So finding, unpacking and checking weights count as Cutis's own time.
"""

import importlib
import sys
from pathlib import Path

import onnxruntime
from safetensors.numpy import load_file, save_file

NEEDED = ("numpy", "cv2", "PIL.Image", "jinja2", "typer")
"""With the two above: arrays, contours, JPEG, the report and the command line."""


def record(photo, folder):
    from unittest.mock import patch

    import cutis

    open_session, bind = onnxruntime.InferenceSession, onnxruntime.SessionOptions.add_external_initializers
    weights, opened = {}, []

    def binding(options, names, values):
        weights.update({name: value.numpy() for name, value in zip(names, values, strict=True)})
        bind(options, names, values)

    def opening(graph, *arguments, **options):
        opened.append(path := Path(folder, f"{len(opened)}.onnx"))
        path.write_bytes(graph)
        save_file(weights, path.with_suffix(".safetensors"))
        weights.clear()
        return open_session(graph, *arguments, **options)

    with (
        patch.object(onnxruntime, "InferenceSession", opening),
        patch.object(onnxruntime.SessionOptions, "add_external_initializers", binding),
    ):
        assert cutis.analyze(photo).label and opened


def load(folder, threads, *more):
    for name in (*NEEDED, *more):
        importlib.import_module(name)
    for path in Path(folder).glob("*.onnx"):
        options, weights = onnxruntime.SessionOptions(), load_file(path.with_suffix(".safetensors"))
        options.intra_op_num_threads = int(threads)
        if values := [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]:
            options.add_external_initializers(list(weights), values)
        onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])


if __name__ == "__main__":
    {"record": record, "load": load}[sys.argv[1]](*sys.argv[2:])
