"""ONNX graphs in model files."""

from functools import partial

import numpy as np
from models import PATH, inside
from onnx import parser

from cutis.learn.model_file import Card, ModelFile, pack

GRAPH = """
<ir_version: 8, opset_import: ["" : 17]>
net (uint8[N, 81, 81, 3] pixels) => (float[N, 2] logits)
<float[2, 3, 1, 1] weights = {0.01, 0.02, -0.03, 0.02, -0.01, 0.0}, int64[2] shape = {-1, 2}> {
    reals = Cast <to = 1> (pixels)
    planes = Transpose <perm = [0, 3, 1, 2]> (reals)
    maps = Conv <strides = [2, 2], pads = [1, 1, 1, 1]> (planes, weights)
    pooled = MaxPool <kernel_shape = [2, 2]> (maps)
    means = GlobalAveragePool (pooled)
    logits = Reshape (means, shape)
}
"""


def cases():
    parts = {"cnn.onnx": parser.parse_model(GRAPH).SerializeToString()}
    parts["fingerprints.npz"] = pack(fingerprints=np.zeros((0, 72), np.uint8))
    ModelFile(Card("nevus-cnn", ["a", "b"], "any", [], "", 0, {}, False), parts).save(PATH)
    yield "ONNX", 400, partial(inside, PATH.read_bytes(), "onnx")
