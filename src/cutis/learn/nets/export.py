"""Turn a trained network into an ONNX graph that runs without PyTorch."""

import io
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper


def to_onnx(network: torch.nn.Module, size: int) -> bytes:
    """The graph takes `pixels`, uint8 (N, H, W, 3), and stores its large tensors in 16 bits."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns of shape checks that hold for any size
        torch.onnx.export(
            network,
            (torch.zeros(1, size, size, 3, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["pixels"],
            dynamic_axes={"pixels": {0: "photos", 1: "height", 2: "width"}},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size > 2000 and np.abs(values).max() < 6e4:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return bytes(model.SerializeToString())
