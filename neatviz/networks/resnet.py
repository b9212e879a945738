"""ResNet-18 (He et al., 2015) as an ONNX file, from weights named as in timm and torchvision."""

from collections.abc import Sequence

from neatviz.kernels.arrays import Array
from neatviz.networks.building import ModelBuilder, WeightSource


def build_resnet18(weights: WeightSource | None, labels: Sequence[str] = ()) -> bytes:
    """`weights` is asked for each tensor by name and shape. Without it, the model has placeholders."""
    model = ModelBuilder()

    def weight(name: str, *shape: int) -> str | Array:
        return weights(name, shape) if weights else model.placeholder(shape)

    def convolve(x: str, conv: str, norm: str, before: int, after: int, size: int, stride: int) -> str:
        kernel = weight(f"{conv}.weight", after, before, size, size)
        x = model.add("Conv", x, kernel, strides=[stride] * 2, pads=[size // 2] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return model.add("BatchNormalization", x, *(weight(f"{norm}.{part}", after) for part in parts))

    def block(x: str, name: str, before: int, after: int) -> str:
        stride = after // before
        y = model.add("Relu", convolve(x, f"{name}.conv1", f"{name}.bn1", before, after, 3, stride))
        y = convolve(y, f"{name}.conv2", f"{name}.bn2", after, after, 3, 1)
        if stride > 1:
            x = convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", before, after, 1, stride)
        return model.add("Relu", model.add("Add", y, x))

    x = model.add("Relu", convolve("image", "conv1", "bn1", 3, 64, 7, 2))
    x = model.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for layer, (before, after) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], start=1):
        x = block(block(x, f"layer{layer}.0", before, after), f"layer{layer}.1", after, after)
    x = model.add("Flatten", model.add("GlobalAveragePool", x))
    model.add("Gemm", x, weight("fc.weight", 1000, 512), weight("fc.bias", 1000), transB=1, output="logits")
    return model.finish("resnet18", {"image": (1, 3, 224, 224)}, {"logits": (1, 1000)}, labels)
