# The `lesions` checkpoint: HD-DinoMoE on the first halves of two public ViT-S, in three stages.
_base_ = [
    "../_base_/datasets/idrid.py",
    "../_base_/schedules/muon_linear.py",
    "../_base_/default_runtime.py",
]

stream = dict(type="TimmViT", out_indices=(0, 1, 3, 5), img_size=256, lora_rank=12)
dinov2 = "vit_small_patch14_reg4_dinov2.lvd142m"
dino = "vit_small_patch16_224.dino"
model = dict(
    type="MultiLabelSegmentor",
    data_preprocessor=dict(
        type="SegDataPreProcessor", mean=[128] * 3, std=[40] * 3, bgr_to_rgb=True, size_divisor=1
    ),
    backbone=dict(
        type="DualStream",
        first=dict(
            stream,
            model_name=dinov2,
            pretrained=f"hf://timm/{dinov2}@c04b5193082a8d5b0c4856c7937384a48136c5de",
        ),
        second=dict(
            stream,
            model_name=dino,
            pretrained=f"hf://timm/{dino}@10e440b8a34dfd657a90f2fcaa988c6b6a2f0da4",
        ),
        frozen=True,
    ),
    neck=dict(type="CADSGFNeck", num_classes=4),
    decode_head=dict(
        type="CSMEDHead",
        in_channels=[384] * 4,
        channels=64,
        num_classes=4,
        align_corners=False,
        # IDRiD marks no glare, and most patches lack most classes, so Dice is pooled.
        loss_decode=[
            dict(type="MultiLabelBCELoss", loss_weight=2),
            dict(type="MultiLabelDiceLoss"),
        ],
    ),
    test_cfg=dict(mode="slide", crop_size=(256, 256), stride=(208, 208), threshold=0.35),
)

train_cfg = dict(max_iters=2400, val_interval=800)
# At the full rate the stream gate soon gives each class to one stream, and the other is wasted.
optim_wrapper = dict(
    optimizer=dict(lr=2e-3), paramwise_cfg=dict(custom_keys=dict(neck=dict(lr_mult=0.02)))
)
stream_stages = dict(optim_wrapper=dict(paramwise_cfg=None))
