"""YOLO networks, cut at their raw heads as accelerators' packages are."""

import torch
from torch import Tensor, nn
from ultralytics.nn import tasks
from ultralytics.nn.modules import Conv, Proto

_TASKS = {
    "": (tasks.DetectionModel, 80),
    "seg": (tasks.SegmentationModel, 80),
    "pose": (tasks.PoseModel, 1),
    "obb": (tasks.OBBModel, 15),
    "cls": (tasks.ClassificationModel, 1000),
    "depth": (tasks.DepthModel, 1),
}


def _on_levels(branches: nn.ModuleList, levels: list[Tensor]) -> list[Tensor]:
    return [branch(level) for branch, level in zip(branches, levels, strict=True)]


def ultralytics_yolo(family: str, task: str) -> nn.Module:
    kind, classes = _TASKS[task]
    model = kind(f"{family}-{task}.yaml" if task else f"{family}.yaml", nc=classes, verbose=False).eval()
    head = model.model[-1]
    head.export = True
    if task in ("cls", "depth"):
        return model

    def raw_heads(levels: list[Tensor]) -> list[Tensor]:
        heads = _on_levels(head.cv2, levels) + _on_levels(head.cv3, levels)
        further = _on_levels(head.cv4, levels) if task else []
        heads += _on_levels(head.cv4_kpts, further) if hasattr(head, "cv4_kpts") else further
        if task == "seg":
            heads.append(
                head.proto(levels, return_semantic=False) if "26" in family else head.proto(levels[0])
            )
        return heads

    head.forward = raw_heads
    return model


def anchored_yolov5(size: str, *, masks: bool = False, relu: bool = False) -> nn.Module:
    """The original YOLOv5, whose head is one convolution for each grid."""
    model = tasks.DetectionModel(f"yolov5{size}.yaml", verbose=False).eval()
    head = model.model[-1]
    widths = [branch[0].conv.in_channels for branch in head.cv2]
    head.anchored = nn.ModuleList(nn.Conv2d(width, 3 * (85 + 32 * masks), 1) for width in widths)
    head.masks = Proto(widths[0], widths[0], 32)
    head.forward = lambda levels: _on_levels(head.anchored, levels) + [head.masks(levels[0])] * masks
    for module in model.modules():
        if relu and isinstance(module, Conv):
            module.act = nn.ReLU()
    return model


class _Aggregation(nn.Module):
    """YOLOv7's ELAN block: a chain of four convolutions, of which every `stride`th is kept."""

    def __init__(self, reads: int, width: int, inner: int, writes: int, stride: int) -> None:
        super().__init__()
        self.left, self.right, self.stride = Conv(reads, width), Conv(reads, width), stride
        self.chain = nn.ModuleList(Conv(inner if index else width, inner, 3) for index in range(4))
        self.join = Conv(2 * width + 4 // stride * inner, writes)

    def forward(self, x: Tensor) -> Tensor:
        steps = [self.right(x)]
        for layer in self.chain:
            steps.append(layer(steps[-1]))
        return self.join(torch.cat([self.left(x), *steps[:: self.stride]], 1))


class _Halving(nn.Module):
    def __init__(self, reads: int, half: int) -> None:
        super().__init__()
        self.pooled = nn.Sequential(nn.MaxPool2d(2), Conv(reads, half))
        self.strided = nn.Sequential(Conv(reads, half), Conv(half, half, 3, 2))

    def forward(self, x: Tensor, *beside: Tensor) -> Tensor:
        return torch.cat([self.pooled(x), self.strided(x), *beside], 1)


class Yolov7(nn.Module):
    """After Wang, Bochkovskiy and Liao (2022): 36.9 million weights and 52 GMACs at 640×640."""

    def __init__(self) -> None:
        super().__init__()
        stem = Conv(3, 32, 3), Conv(32, 64, 3, 2), Conv(64, 64, 3), Conv(64, 128, 3, 2)
        self.to8 = nn.Sequential(
            *stem, _Aggregation(128, 64, 64, 256, 2), _Halving(256, 128), _Aggregation(256, 128, 128, 512, 2)
        )
        self.to16 = nn.Sequential(_Halving(512, 256), _Aggregation(512, 256, 256, 1024, 2))
        self.to32 = nn.Sequential(_Halving(1024, 512), _Aggregation(1024, 256, 256, 1024, 2))
        self.before_pools = nn.Sequential(Conv(1024, 512), Conv(512, 512, 3), Conv(512, 512))
        self.after_pools = nn.Sequential(Conv(2048, 512), Conv(512, 512, 3))
        self.past_pools, self.pyramid = Conv(1024, 512), Conv(1024, 512)
        self.up = nn.ModuleList(
            nn.Sequential(Conv(2 * c, c), nn.Upsample(scale_factor=2)) for c in (256, 128)
        )
        self.across = nn.ModuleList(Conv(4 * c, c) for c in (256, 128))
        self.rising = nn.ModuleList(_Aggregation(2 * c, c, c // 2, c, 1) for c in (256, 128))
        self.down = nn.ModuleList(_Halving(c, c) for c in (128, 256))
        self.falling = nn.ModuleList(_Aggregation(2 * c, c, c // 2, c, 1) for c in (256, 512))
        self.heads = nn.ModuleList(
            nn.Sequential(Conv(c, 2 * c, 3), nn.Conv2d(2 * c, 255, 1)) for c in (128, 256, 512)
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        at8 = self.to8(x)
        at16 = self.to16(at8)
        at32 = self.to32(at16)
        narrow = self.before_pools(at32)
        pools = [nn.functional.max_pool2d(narrow, side, 1, side // 2) for side in (5, 9, 13)]
        pooled = self.after_pools(torch.cat([narrow, *pools], 1))
        path = [self.pyramid(torch.cat([pooled, self.past_pools(at32)], 1))]
        for up, across, block, skipped in zip(self.up, self.across, self.rising, (at16, at8), strict=True):
            path.append(block(torch.cat([across(skipped), up(path[-1])], 1)))
        levels = [path.pop()]
        for down, block in zip(self.down, self.falling, strict=True):
            levels.append(block(down(levels[-1], path.pop())))
        return _on_levels(self.heads, levels)
