"""Run ONNX graphs with as many threads as the caller may use."""

import threading
from collections.abc import Mapping

import onnxruntime

from cutis import cores
from cutis.arrays import Array

onnxruntime.disable_telemetry_events()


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
        return onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
