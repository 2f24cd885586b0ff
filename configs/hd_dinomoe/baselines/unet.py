# mmseg's U-Net, from random weights.
_base_ = ["../../_base_/sclera_recipe.py"]

model = dict(
    backbone=dict(type="UNet", base_channels=64),
    decode_head=dict(type="FCNHead", in_channels=64, channels=64, num_convs=0, concat_input=False),
)
