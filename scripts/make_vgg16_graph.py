"""Write the ONNX graph of VGG16's convolutions with no weights in it; `cutis.infections.vgg16` binds them."""

from pathlib import Path

from onnx import TensorProto, helper

STAGES = [(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)]
TARGET = Path(__file__).parents[1] / "src/cutis/infections/vgg16.onnx"

nodes, tensors, channels = [], [], 3


def add(kind, *weights, **attributes):
    source = nodes[-1].output[0] if nodes else "pixels"
    nodes.append(helper.make_node(kind, [source, *weights], [f"after_{len(nodes)}"], **attributes))


for width, depth in STAGES:
    for _ in range(depth):
        for kind, shape in {"weight": (width, channels, 3, 3), "bias": (width,)}.items():
            tensors.append(TensorProto(name=f"features.{len(nodes)}.{kind}", data_type=TensorProto.FLOAT, dims=shape))
            tensors[-1].data_location = TensorProto.EXTERNAL
            tensors[-1].external_data.add(key="location", value="bound-at-load")
        add("Conv", tensors[-2].name, tensors[-1].name, pads=[1] * 4)
        add("Relu")
        channels = width
    add("MaxPool", kernel_shape=[2, 2], strides=[2, 2])

source = helper.make_tensor_value_info("pixels", TensorProto.FLOAT, ["n", 3, 80, 80])
result = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, ["n", channels, 2, 2])
graph = helper.make_graph(nodes, "vgg16", [source], [result], tensors)
TARGET.write_bytes(
    helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8).SerializeToString()
)
