# SegDINO on the satellite backbone, which is trained too.
_base_ = ["../../_base_/sclera_recipe.py"]

model = dict(
    backbone=dict(type="DINOv3", arch="large", pretraining="sat", with_cp=True),
    decode_head=dict(type="SegDINOHead", in_channels=[1024] * 4),
)
