# mmseg's SegNeXt-T, from ImageNet weights. The paper does not name its size.
_base_ = ["../../_base_/sclera_recipe.py"]

imagenet = (
    "https://mmassets.onedl.ai/mmsegmentation/v0.5/pretrain/segnext/mscan_t_20230227-119e8c9f.pth"
)
model = dict(
    backbone=dict(
        type="MSCAN",
        embed_dims=[32, 64, 160, 256],
        mlp_ratios=[8, 8, 4, 4],
        depths=[3, 3, 5, 2],
        drop_path_rate=0.1,
        norm_cfg=dict(type="BN"),
        init_cfg=dict(type="Pretrained", checkpoint=imagenet),
    ),
    decode_head=dict(
        type="LightHamHead",
        in_channels=[64, 160, 256],
        in_index=[1, 2, 3],
        channels=256,
        ham_channels=256,
        ham_kwargs=dict(MD_R=16),
        norm_cfg=dict(type="GN", num_groups=32),
    ),
)
