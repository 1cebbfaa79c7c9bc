from pathlib import Path

import onnxruntime

from cutis.learn import runtime

PACKAGE = Path(runtime.__file__).parents[1]


def test_only_float_graphs_go_to_a_gpu_and_without_tf32(monkeypatch):
    floats, eight_bit = ((PACKAGE / name).read_bytes() for name in ("infections/vgg16.onnx", "learn/dinov2_small.onnx"))
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    assert runtime.providers_for(floats) == ["CPUExecutionProvider"]
    monkeypatch.setattr(
        onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
    )
    (first, options), last = runtime.providers_for(floats)
    assert (first, options["use_tf32"], last) == ("CUDAExecutionProvider", "0", "CPUExecutionProvider")
    assert runtime.providers_for(eight_bit) == ["CPUExecutionProvider"]
