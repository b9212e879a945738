"""Networks other than YOLO that boards have measured, built from their papers' descriptions."""

from itertools import pairwise

import timm
import torch
import transformers
from torch import Tensor, nn
from ultralytics.nn.modules import C2f


def features(name: str, *levels: int) -> nn.Module:
    return timm.create_model(name, features_only=True, out_indices=levels)


class Patchcore(nn.Module):
    """Roth et al. (2022): two levels of a wide ResNet, smoothed and joined."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = features("wide_resnet50_2", 2, 3)

    def forward(self, x: Tensor) -> Tensor:
        fine, coarse = (nn.functional.avg_pool2d(level, 3, 1, 1) for level in self.backbone(x))
        return torch.cat([fine, nn.functional.interpolate(coarse, scale_factor=2)], 1)


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(
            nn.ReLU(), nn.Conv2d(width, width, 3, 1, 1), nn.ReLU(), nn.Conv2d(width, width, 3, 1, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class MidasSmall(nn.Module):
    """Ranftl et al. (2020), version 2.1: EfficientNet-Lite3 and four fusion blocks."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, widths = features("efficientnet_lite3", 1, 2, 3, 4), (512, 256, 128, 64)
        reads = reversed(self.backbone.feature_info.channels())
        self.across = nn.ModuleList(nn.Conv2d(r, w, 3, 1, 1) for r, w in zip(reads, widths, strict=True))
        self.skips = nn.ModuleList(map(_Residual, widths))
        double = nn.Upsample(scale_factor=2, mode="bilinear")
        self.fusions = nn.ModuleList(
            nn.Sequential(_Residual(width), double, nn.Conv2d(width, max(64, width // 2), 1))
            for width in widths
        )
        self.head = nn.Sequential(
            nn.Conv2d(64, 32, 3, 1, 1),
            double,
            nn.Conv2d(32, 32, 3, 1, 1),
            nn.ReLU(),
            nn.Conv2d(32, 1, 1),
            nn.ReLU(),
        )

    def forward(self, x: Tensor) -> Tensor:
        path = None
        for level, across, skip, fusion in zip(
            reversed(self.backbone(x)), self.across, self.skips, self.fusions, strict=True
        ):
            path = fusion(across(level) if path is None else path + skip(across(level)))
        return self.head(path)


def _separable(reads: int, writes: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(reads, reads, 3, stride, 1, groups=reads), nn.ReLU6(), nn.Conv2d(reads, writes, 1)
    )


class SsdMobilenet(nn.Module):
    """Liu et al. (2016) on MobileNetV2, as TensorFlow's detection zoo has it, with 91 classes."""

    def __init__(self) -> None:
        super().__init__()
        net = timm.create_model("mobilenetv2_100")
        entry = net.blocks[5][0]
        self.to16 = nn.Sequential(net.conv_stem, net.bn1, *net.blocks[:5], entry.conv_pw, entry.bn1)
        rest = entry.conv_dw, entry.bn2, entry.conv_pwl, entry.bn3, *net.blocks[5][1:], net.blocks[6]
        widths, anchors = (576, 1280, 512, 256, 256, 128), (3, 6, 6, 6, 6, 6)
        extras = [
            nn.Sequential(nn.Conv2d(reads, writes // 2, 1), nn.ReLU6(), _separable(writes // 2, writes, 2))
            for reads, writes in pairwise(widths[1:])
        ]
        self.further = nn.ModuleList([nn.Sequential(*rest, net.conv_head, net.bn2), *extras])
        self.heads = nn.ModuleList(
            nn.Conv2d(width, count * values, 1)
            for values in (4, 91)
            for width, count in zip(widths, anchors, strict=True)
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        levels = [self.to16(x)]
        for block in self.further:
            levels.append(block(levels[-1]))
        return [head(level) for head, level in zip(self.heads, levels * 2, strict=True)]


class _Outputs(nn.Module):
    """A model of the transformers library, with the named results as plain outputs."""

    def __init__(self, model: nn.Module, *names: str) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, x: Tensor) -> list[Tensor]:
        results = self.model(x)
        return [results[name] for name in self.names]


def depth_anything_small() -> nn.Module:
    """The library's default configuration is the small model, on DINOv2 ViT-S/14."""
    config = transformers.DepthAnythingConfig(attn_implementation="eager")
    return _Outputs(transformers.DepthAnythingForDepthEstimation(config), "predicted_depth")


class _Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.projections = heads, nn.ModuleList(nn.Linear(width, width) for _ in range(4))

    def forward(self, x: Tensor, memory: Tensor | None = None) -> Tensor:
        memory = x if memory is None else memory
        queries, keys, values = (
            project(tokens).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for project, tokens in zip(self.projections, (x, memory, memory), strict=False)
        )
        shares = (queries @ keys.transpose(2, 3)).softmax(-1)
        return self.projections[3]((shares @ values).transpose(1, 2).flatten(2))


class _Block(nn.Module):
    """A transformer layer. With `decodes`, it also attends to a memory."""

    def __init__(
        self,
        width: int,
        heads: int,
        hidden: int,
        activation: type[nn.Module] = nn.GELU,
        decodes: bool = False,
    ) -> None:
        super().__init__()
        self.own, self.across = _Attention(width, heads), _Attention(width, heads) if decodes else None
        self.mix = nn.Sequential(nn.Linear(width, hidden), activation(), nn.Linear(hidden, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))

    def forward(self, x: Tensor, memory: Tensor | None = None) -> Tensor:
        x = x + self.own(self.norms[0](x))
        if self.across:
            x = x + self.across(self.norms[1](x), memory)
        return x + self.mix(self.norms[2](x))


def _box_head(width: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 4)
    )


class Detr(nn.Module):
    """Carion et al. (2020), on ResNet-50, with 100 queries."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.narrow = features("resnet50", 4), nn.Conv2d(2048, 256, 1)
        self.encoder = nn.Sequential(*(_Block(256, 8, 2048, nn.ReLU) for _ in range(6)))
        self.decoder = nn.ModuleList(_Block(256, 8, 2048, nn.ReLU, decodes=True) for _ in range(6))
        self.queries = nn.Parameter(torch.zeros(1, 100, 256))
        self.classes, self.boxes = nn.Linear(256, 92), _box_head(256)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        memory, queries = (
            self.encoder(self.narrow(self.backbone(x)[0]).flatten(2).transpose(1, 2)),
            self.queries,
        )
        for block in self.decoder:
            queries = block(queries, memory)
        return self.boxes(queries), self.classes(queries)


class RfDetrBackbone(nn.Module):
    """Robinson et al. (2025): a ViT-S that attends within four windows, but in three layers across them."""

    def __init__(self, patch: int) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, 384, patch, patch)
        self.blocks = nn.ModuleList(_Block(384, 6, 1536) for _ in range(12))
        self.norm, self.projector = nn.LayerNorm(384), C2f(4 * 384, 256, 3)
        self.proposals = nn.Sequential(nn.Linear(256, 256), nn.LayerNorm(256))
        self.classes, self.boxes = nn.Linear(256, 91), _box_head(256)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        grid = self.patches(x)
        side = int(grid.shape[-1])
        tokens, levels = grid.flatten(2).transpose(1, 2), []
        for index, block in enumerate(self.blocks):
            tokens = block(tokens.reshape(1 if index in (3, 6, 9) else 4, -1, 384))
            if index % 3 == 2:
                levels.append(self.norm(tokens).reshape(1, side, side, 384))
        memory = self.projector(torch.cat(levels, 3).permute(0, 3, 1, 2))
        proposals = self.proposals(memory.permute(0, 2, 3, 1))
        scores, boxes = self.classes(proposals).amax(3, keepdim=True), self.boxes(proposals)
        return memory, scores.permute(0, 3, 1, 2), boxes.permute(0, 3, 1, 2)


def text_encoder(width: int, layers: int, hidden: int) -> nn.Module:
    """From embedded tokens. A gated layer with H hidden values has the work of a plain one with 1.5 H."""
    return nn.Sequential(*(_Block(width, width // 64, hidden) for _ in range(layers)))
