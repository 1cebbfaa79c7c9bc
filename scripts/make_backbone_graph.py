"""Write the ONNX graph of DINOv2-small with no weights in it.

`cutis.learn.backbone` binds the published weights to it by name when it loads.
The four matrix products of each block run in 8 bits.
"""

from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

WIDTH, HEADS, DEPTH, PATCH = 384, 6, 12, 14
TAPPED_BLOCKS = (8, 11)
TARGET = Path(__file__).parents[1] / "src/cutis/learn/dinov2_small.onnx"

nodes, tensors = [], []


def op(kind, *inputs, outputs=1, name=None, **attributes):
    names = [name or f"{kind}_{len(nodes)}_{i}" for i in range(outputs)]
    nodes.append(helper.make_node(kind, inputs, names, **attributes))
    return names[0] if outputs == 1 else names


def bound(name, *shape, dtype=TensorProto.FLOAT):
    """Declare a tensor whose values arrive at load time."""
    if all(tensor.name != name for tensor in tensors):
        tensor = TensorProto(name=name, data_type=dtype, dims=shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="bound-at-load")
        tensors.append(tensor)
    return name


def integers(*values):
    tensors.append(numpy_helper.from_array(np.array(values, np.int64), f"constant_{len(tensors)}"))
    return tensors[-1].name


def norm(x, name):
    scale, shift = bound(f"{name}.weight", WIDTH), bound(f"{name}.bias", WIDTH)
    return op("LayerNormalization", x, scale, shift, epsilon=1e-6)


def linear(x, name, inputs, outputs):
    weight = bound(f"{name}.int8", inputs, outputs, dtype=TensorProto.INT8)
    scale, bias = bound(f"{name}.scale", outputs), bound(f"{name}.bias", outputs)
    return op("DynamicQuantizeMatMul", x, weight, scale, "", bias, domain="com.microsoft")


def block(x, name):
    qkv = linear(norm(x, f"{name}.norm1"), f"{name}.attn.qkv", WIDTH, 3 * WIDTH)
    query, key, value = op("Split", qkv, outputs=3, axis=2, num_outputs=3)
    heard = op("MultiHeadAttention", query, key, value, num_heads=HEADS, domain="com.microsoft")
    x = op("Add", x, linear(heard, f"{name}.attn.proj", WIDTH, WIDTH))
    hidden = linear(norm(x, f"{name}.norm2"), f"{name}.mlp.fc1", WIDTH, 4 * WIDTH)
    hidden = op("Gelu", hidden, domain="com.microsoft")
    return op("Add", x, linear(hidden, f"{name}.mlp.fc2", 4 * WIDTH, WIDTH))


x = op("MatMul", "patches", bound("patch_embed", PATCH * PATCH * 3, WIDTH))
x = op("Concat", bound("cls_token", 1, 1, WIDTH), op("Add", x, "positions"), axis=1)
class_tokens = []
for index in range(DEPTH):
    x = block(x, f"blocks.{index}")
    if index in TAPPED_BLOCKS:
        normed = norm(x, "norm")
        class_tokens.append(op("Slice", normed, integers(0), integers(1), integers(1)))
op("Concat", *class_tokens, axis=1, name="class_tokens")
op("Slice", normed, integers(1), integers(2**31), integers(1), name="tokens")


def floats(name, *shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


graph = helper.make_graph(
    nodes,
    "dinov2_small",
    [floats("patches", 1, "n", PATCH * PATCH * 3), floats("positions", 1, "n", WIDTH)],
    [floats("class_tokens", 1, len(class_tokens), WIDTH), floats("tokens", 1, "n", WIDTH)],
    tensors,
)
opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
TARGET.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString())
