"""Which tensors' axes the compiler is free to arrange.

A convolution, a pool and a network's input fix which axis is the batch and which the channels. After a reshape, a
transpose or a matrix product, the compiler chooses: it makes whichever axis a Softmax works along the channels.
"""

from functools import lru_cache

from neatviz.graph.tensor import looks_channels_last
from neatviz.networks.network import Network

_FIXING = ("Conv", "Pool", "Resize", "Upsample", "DepthToSpace", "SpaceToDepth", "GridSample")
_FREEING = (
    "Reshape",
    "Flatten",
    "Squeeze",
    "Unsqueeze",
    "Transpose",
    "MatMul",
    "Gemm",
    "Einsum",
    "Attention",
)


@lru_cache(maxsize=8)
def free_tensors(network: Network) -> frozenset[str]:
    free = {info.name for info in network.inputs if len(info.shape) == 4 and looks_channels_last(info.shape)}
    for step in network.steps:
        variables = [
            network.tensors[name] for name in step.inputs if name and name not in network.constant_names
        ]
        largest = max((info.size for info in variables), default=0)  # which the others are broadcast to
        follows = all(info.name in free for info in variables if info.size == largest)
        if step.op_type in _FREEING or (follows and not any(word in step.op_type for word in _FIXING)):
            free.update(step.outputs)
    return frozenset(free)
