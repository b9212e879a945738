"""ResNet-18 in our numpy runtime against onnxruntime, on one thread. Its weights are seeded noise."""

import math

import numpy as np
import onnxruntime
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.timing import median_seconds, report
from neatviz.networks.network import Array
from neatviz.networks.reading import read_network
from neatviz.networks.resnet import build_resnet18
from neatviz.networks.running import run_piece
from neatviz.networks.splitting import whole_network


def main() -> None:
    random = np.random.default_rng(0)

    def weight(name: str, shape: tuple[int, ...]) -> Array:
        if len(shape) > 1:
            return random.normal(0, math.prod(shape[1:]) ** -0.5, shape)
        return (
            random.uniform(0.5, 1.5, shape)
            if name.endswith(("weight", "var"))
            else random.normal(0, 0.1, shape)
        )

    data = build_resnet18(weight)
    network = read_network(data)
    piece = whole_network(network)
    image = random.normal(size=network.inputs[0].shape).astype(np.float32)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(data, options)

    def ours() -> Array:
        return run_piece(network, piece, [image])[0]

    def theirs() -> Array:
        return session.run(None, {"image": image})[0]

    with threadpool_limits(1):
        ours_s, theirs_s = median_seconds(ours, theirs, rounds=31)
    report("ResNet-18, one thread", "onnxruntime", ours_s, theirs_s, target=1.3)
    kernels = {f"{pool['internal_api']} {pool.get('architecture')}" for pool in threadpool_info()}
    print(
        f"  largest difference in a logit: {np.abs(ours() - theirs()).max():.1e}; BLAS: {', '.join(kernels)}"
    )


if __name__ == "__main__":
    main()
