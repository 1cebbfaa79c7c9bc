"""Run ONNX graphs with as many threads as the caller may use, or on a GPU where ONNX Runtime has CUDA."""

import threading
from collections.abc import Mapping

import onnxruntime

from cutis import cores
from cutis.arrays import Array

onnxruntime.disable_telemetry_events()
# TF32, which is on by default, keeps only 10 bits of each factor. The default search for convolutions
# times them, so its choice and its rounding would vary between runs.
_CUDA = ("CUDAExecutionProvider", {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"})
_EIGHT_BIT_OPERATORS = (b"DynamicQuantize", b"QuantizeLinear", b"MatMulInteger")


def providers_for(graph: bytes) -> list[object]:
    """An 8-bit graph stays on the processor: it magnifies any other rounding, and its heads were fitted to this one."""
    on_gpu = _CUDA[0] in onnxruntime.get_available_providers() and not any(op in graph for op in _EIGHT_BIT_OPERATORS)
    return [*[_CUDA] * on_gpu, "CPUExecutionProvider"]


class Network:
    """An ONNX graph, with any weights that it leaves out. Safe to share between threads."""

    def __init__(self, graph: bytes, weights: Mapping[str, Array] | None = None) -> None:
        self.graph = graph
        self._weights = weights or {}
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._opening = threading.Lock()

    def __call__(self, **inputs: Array) -> list[Array]:
        threads = cores.available()
        with self._opening:
            if threads not in self._sessions:
                self._sessions[threads] = self._open(threads)
        return list(self._sessions[threads].run(None, inputs))

    def _open(self, threads: int) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Several networks take turns, and an idle one must not spin on the next one's cores.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(w) for w in self._weights.values()]
        if values:
            options.add_external_initializers(list(self._weights), values)
        return onnxruntime.InferenceSession(self.graph, options, providers_for(self.graph))
