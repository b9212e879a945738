"""Well-known networks as descriptions: work, weights and output shapes at their usual input size.

The numbers are from torchvision's weights metadata and Ultralytics' model tables (GFLOPs / 2).
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    gmacs: float
    params_m: float
    side: int  # of the square input at which `gmacs` holds
    head_channels: tuple[int, ...] = ()  # a detector's heads on each grid; none for a classifier
    mask_prototypes: bool = False

    def output_shapes(self, width: int, height: int) -> list[tuple[int, ...]]:
        if not self.head_channels:
            return [(1, 1, 1000)]
        heads = [(stride, channels) for channels in self.head_channels for stride in (8, 16, 32)]
        heads += [(4, 32)] if self.mask_prototypes else []
        return [(-(-height // stride), -(-width // stride), channels) for stride, channels in heads]


_V8, _V8_SEG = (64, 80), (64, 80, 32)
_V26, _V26_SEG, _V26_POSE = (4, 80), (4, 80, 32), (4, 1, 51)

PRESETS = {
    "resnet18": Preset(1.814, 11.69, 224),
    "resnet50": Preset(4.089, 25.56, 224),
    "efficientnet_b0": Preset(0.386, 5.29, 224),
    "yolov8n": Preset(4.35, 3.2, 640, _V8),
    "yolov8s": Preset(14.3, 11.2, 640, _V8),
    "yolov8m": Preset(39.45, 25.9, 640, _V8),
    "yolov8l": Preset(82.6, 43.7, 640, _V8),
    "yolov8x": Preset(128.9, 68.2, 640, _V8),
    "yolov8n_seg": Preset(6.3, 3.4, 640, _V8_SEG, True),
    "yolov8s_seg": Preset(21.3, 11.8, 640, _V8_SEG, True),
    "yolo11n": Preset(3.25, 2.6, 640, _V8),
    "yolo11s": Preset(10.75, 9.4, 640, _V8),
    "yolo11s_seg": Preset(16.5, 10.1, 640, _V8_SEG, True),
    "yolo26n": Preset(2.75, 2.4, 640, _V26),
    "yolo26m": Preset(34.2, 20.4, 640, _V26),
    "yolo26l": Preset(43.4, 24.8, 640, _V26),
    "yolo26x": Preset(97.2, 55.7, 640, _V26),
    "yolo26m_seg": Preset(60.85, 23.6, 640, _V26_SEG, True),
    "yolo26s_pose": Preset(12.05, 10.4, 640, _V26_POSE),
    "yolo26m_pose": Preset(36.65, 21.5, 640, _V26_POSE),
}
