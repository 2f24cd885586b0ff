"""HD-DinoMoE at a size that tests can afford."""

import torch
from mmengine.registry import DefaultScope
from mmengine.structures import PixelData
from mmseg.registry import DATASETS, MODELS
from mmseg.structures import SegDataSample

import ocularzoo.models  # noqa: F401

WIDTH = 16
ARCHITECTURE = {"embed_dim": WIDTH, "depth": 4, "num_heads": 2, "init_values": 0.5}
STREAM = {"type": "DINOv3", "arch": "small", "pretrained": False, "architecture": ARCHITECTURE}
HEAD = {"type": "CSMEDHead", "in_channels": [WIDTH] * 4, "channels": 8}


def build(config):
    with DefaultScope.overwrite_default_scope("mmseg"):
        return MODELS.build(config)


def build_dataset(**config):
    with DefaultScope.overwrite_default_scope("mmseg"):
        return DATASETS.build(config)


def segmentor(neck="CADSGFNeck", head=HEAD, frozen=False, **options):
    torch.manual_seed(0)
    dual = {"type": "DualStream", "first": STREAM, "second": STREAM, "frozen": frozen}
    parts = {"backbone": dual if neck else STREAM, "neck": neck and {"type": neck}}
    return build({"type": "MultiLabelSegmentor", "decode_head": head} | parts | options)


def samples_of(target, glare):
    return [
        SegDataSample(
            metainfo={"img_path": f"{index}.png"},
            gt_sem_seg=PixelData(data=labels),
            gt_glare=PixelData(data=bright),
        )
        for index, (labels, bright) in enumerate(zip(target, glare, strict=True))
    ]


CONVNEXT = {
    "type": "TimmConvNeXt",
    "pretrained": False,
    "architecture": {"depths": (1, 1, 1, 1), "dims": (8, 8, 16, 16), "ls_init_value": 0.5},
}
