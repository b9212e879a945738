"""Small MPK contracts of each kind that the compiler writes. Sizes are counted here, tile by tile."""

import gzip
import itertools
import json
import math
import tarfile

from neatviz.base.files import NamedFiles
from neatviz.loading import checked, read_bytes

WIDTH = {"int8": 1, "int16": 2, "bfloat16": 2, "float32": 4, "int32": 4}


def size(shape, dtype):
    return math.prod(shape) * WIDTH[dtype]


def tiled_size(shape, dtype, tile, aligned):
    shape, tile = (1, 1, 1, 1, *shape)[-5:], (1, 1, 1, 1, *tile)[-5:]
    cuts = [
        [min(step, side - at) for at in range(0, side, step)] for side, step in zip(shape, tile, strict=True)
    ]
    total = 0
    for *pixels, channels in itertools.product(*cuts):
        stored = math.ceil(channels / 16) * 16 if aligned else channels
        total += math.ceil(math.prod(pixels) * stored * WIDTH[dtype] / 16) * 16
    return total


class Compiler:
    """Each method adds a plugin and gives its output nodes."""

    def __init__(self):
        self.contract = {"name": "small", "model_sdk_version": "2.1.0", "input_nodes": [], "plugins": []}

    def input(self, name, shape):
        self.contract["input_nodes"].append(
            {"name": name, "size": size(shape, "float32"), "input_range": None}
        )
        return {"name": name, "size": size(shape, "float32")}

    def plugin(self, name, processor, config, inputs, sizes):
        sequence = len(self.contract["plugins"]) + 1
        name = name.format(sequence)
        outputs = [{"name": f"{name}/out_{slot}", "size": each} for slot, each in enumerate(sizes)]
        nodes = {"input_nodes": list(map(dict, inputs)), "output_nodes": list(map(dict, outputs))}
        entry = {"name": name, "sequence": sequence, "processor": processor, "config_params": config}
        self.contract["plugins"].append(entry | nodes)
        return outputs

    def kernel(self, kernel, inputs, sizes, **params):
        name = f"MLA_0/tuple_get_item_{{}}_{kernel}"
        return self.plugin(name, "EV74", {"kernel": kernel, "params": params}, inputs, sizes)

    def one(self, kernel, node, size_bytes, before, after, **params):
        return self.kernel(
            kernel, [node], [size_bytes], input_shapes=[before], output_shapes=[after], **params
        )[0]

    def narrow(self, node, shape, dtype):
        kernel, params = "cast_transform", {"out_dtype": dtype}
        if dtype != "bfloat16":
            kernel = "quantization_transform"
            params = {"channel_params": [[255.0, -128]], "output_data_type": dtype, "rounding": "TONEAREST"}
        return self.one(kernel, node, size(shape, dtype), shape, shape, **params)

    def widen(self, node, shape, dtype):
        kernel, params = "cast_transform", {"out_dtype": "float32"}
        if dtype != "bfloat16":
            kernel, params = (
                "dequantization_transform",
                {"channel_params": [[8.5, 3]], "input_data_type": dtype},
            )
        return self.one(kernel, node, size(shape, "float32"), shape, shape, **params)

    def tessellate(self, node, shape, dtype, tile):
        made = tiled_size(shape, dtype, tile, False)
        params = {"slice_shape": tile, "align_c16": False, "cblock": False, "frame_type": dtype}
        return self.one("tessellation_transform", node, made, shape, [1, made], **params)

    def detessellate(self, node, shape, dtype, tile):
        params = {
            "slice_shape": tile,
            "align_c16": True,
            "cblock": True,
            "frame_type": dtype,
            "frame_shape": shape,
        }
        return self.one(
            "detessellation_transform", node, size(shape, dtype), [1, node["size"]], shape, **params
        )

    def slice(self, node, padded, shape, dtype):
        params = {"begin": [0] * len(shape), "end": shape, "input_shape": padded, "output_shape": shape}
        return self.one("slice_transform", node, size(shape, dtype), padded, shape, **params)

    def mla(self, inputs, sizes):
        return self.plugin("MLA_{}", "MLA", {"number_of_quads_to_user": 4}, inputs, sizes)

    def unpacked_mla(self, inputs, shapes, dtype):
        sizes = [size(shape, dtype) for shape in shapes]
        whole = self.mla(inputs, [sum(sizes)])
        params = {"tensor_types": [dtype] * len(shapes), "tensor_shapes": shapes, "output_shapes": shapes}
        return self.kernel("unpack_transform", whole, sizes, input_shapes=[[1, sum(sizes)]], **params)

    def publish(self, nodes):
        self.kernel("pass_through", nodes, [node["size"] for node in nodes])
        return self.contract


def tiled(dtype="int8", shape=(1, 64, 64, 3), tile=(64, 13, 3), heads=None, head_tile=(3, 8, 16)):
    """External tiling. By default, a detector's heads; a lone head has no unpack."""
    heads = heads or [[1, side, side, channels] for channels in (64, 6) for side in (8, 4)]
    c = Compiler()
    fed = c.tessellate(c.narrow(c.input("images", shape), shape, dtype), shape, dtype, tile)
    sizes = [tiled_size(head, dtype, head_tile, True) for head in heads]
    raw = c.unpacked_mla([fed], [[1, each] for each in sizes], "int8") if heads[1:] else c.mla([fed], sizes)
    plain = [c.detessellate(node, head, dtype, head_tile) for node, head in zip(raw, heads, strict=True)]
    return c.publish([c.widen(node, head, dtype) for node, head in zip(plain, heads, strict=True)])


def tiled_by_mla(dtype, one_buffer):
    """Two inputs, which the MLA takes in the other order; only the padded heads have a slice."""
    c = Compiler()
    shapes = {"picture": [1, 8, 8, 3], "text": [1, 5, 32]}
    fed = [c.narrow(c.input(name, shape), shape, dtype) for name, shape in shapes.items()][::-1]
    heads, unit = [[1, 4, 4, 12], [1, 20, 32], [1, 273]], 16 // WIDTH[dtype]
    padded = [[*head[:-1], math.ceil(head[-1] / unit) * unit] for head in heads]
    raw = c.unpacked_mla(fed, padded, dtype) if one_buffer else c.mla(fed, [size(p, dtype) for p in padded])
    cut = [n if p == h else c.slice(n, p, h, dtype) for n, p, h in zip(raw, padded, heads, strict=True)]
    return c.publish([c.widen(node, head, dtype) for node, head in zip(cut, heads, strict=True)])


def classifier():
    c = Compiler()
    shape, scores, tile = [1, 16, 16, 3], [1, 1, 1, 1000], [1, 1, 1000]
    fed = c.tessellate(c.narrow(c.input("x", shape), shape, "int8"), shape, "int8", [16, 16, 3])
    plain = c.detessellate(c.mla([fed], [1008])[0], scores, "int8", tile)
    flat = c.one("batch_flatten_transform", plain, 1000, scores, [1, 1000])
    return c.publish([c.widen(flat, [1, 1000], "int8")])


def with_host_module():
    c = Compiler()
    [raw] = c.mla([c.narrow(c.input("frame", [1, 1, 64]), [1, 1, 64], "bfloat16")], [16])
    index = c.slice(raw, [1, 1, 1, 4], [1, 1, 1, 1], "int32")
    types = [{"scalar": "int32", "shape": [1, 1, 1, 1]}]
    [token] = c.plugin("APU_{}", "A65", {"input_types": types, "output_types": types}, [index], [4])
    c.one("reshape_transform", token, 4, [1, 1, 1, 1], [1, 1], newshape=[1, 1])
    return c.contract


def packed():
    """Packed inputs, then MLA, A65, MLA; nothing tells the last tensor's shape."""
    c = Compiler()
    shapes = [[1, 4, 4, 1], [1, 2, 2, 2]]
    parts = [c.narrow(c.input(f"plane.{i}", shape), shape, "int8") for i, shape in enumerate(shapes)]
    whole = c.kernel("pack_transform", parts, [24], input_shapes=shapes, output_shapes=[[1, 24]])
    types = [{"scalar": "float32", "shape": [1, 8]}]
    config = {"input_types": types, "output_types": types}
    return c.publish(c.mla(c.plugin("APU_{}", "A65", config, c.mla(whole, [32]), [32]), [10]))


SEGMENTATION_HEADS = [[1, side, side, c] for c in (64, 80, 32) for side in (8, 4, 2)] + [[1, 16, 16, 32]]
VARIANTS = {
    "int8": tiled(),
    "bf16": tiled("bfloat16"),
    "int16": tiled("int16"),
    "segmentation": tiled(heads=SEGMENTATION_HEADS),
    "one output": tiled(heads=[[1, 5, 7, 19]]),
    "batch of two": tiled(shape=[2, 9, 9, 3], tile=[4, 4, 3], heads=[[2, 5, 7, 19]]),
    "rank 3": tiled("bfloat16", [1, 17, 40], [5, 40], [[1, 20, 6], [1, 20, 33]], [7, 16]),
    "rank 2": tiled("int8", [1, 100], [1, 100], [[1, 10]], [1, 1, 10]),
    "depth-led tile": tiled(tile=[1, 7, 9, 3], head_tile=[1, 2, 3, 16]),
    "deep tile": tiled(
        shape=[1, 4, 8, 8, 4], tile=[2, 4, 4, 4], heads=[[1, 4, 3, 3, 5]], head_tile=[3, 2, 2, 5]
    ),
    "int8 in one buffer": tiled_by_mla("int8", True),
    "bf16 in one buffer": tiled_by_mla("bfloat16", True),
    "int8 in many buffers": tiled_by_mla("int8", False),
    "bf16 in many buffers": tiled_by_mla("bfloat16", False),
    "classifier": classifier(),
    "host module": with_host_module(),
    "packed": packed(),
}


def variant(name):
    """A copy to change."""
    return json.loads(json.dumps(VARIANTS[name]))


def imported(contract, name="small_mpk.json", **settings):
    data = contract if isinstance(contract, bytes) else json.dumps(contract).encode()
    return checked(read_bytes(name, data, NamedFiles({name: data}), settings))


def entry(name, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.size = len(data)
    for key, value in fields.items():
        setattr(info, key, value)
    return info, data


def tar(*entries):
    """An entry may claim a size that its data do not have."""
    blocks = (info.tobuf(encoding="utf-8") + data + bytes(-len(data) % 512) for info, data in entries)
    return b"".join(blocks) + bytes(1024)


def archive(*entries):
    return gzip.compress(tar(*entries), 1, mtime=0)


CONTRACT_ENTRY = entry("small_mpk.json", json.dumps(VARIANTS["one output"]).encode())
PROGRAM_ENTRY = entry("small_stage1_mla.elf", b"\x7fELF" * 300)
