# The baseline of `lesions`: its DINOv2 stream alone under SegDINO's head, for as many steps as all
# three stages take together.
_base_ = ["hd-dinomoe_vit-s-lora_idrid-1280.py"]

model = dict(
    backbone=dict(_base_.model.backbone.first, _delete_=True),
    neck=None,
    decode_head=dict(type="SegDINOHead", channels=128),
)
stream_stages = None
optim_wrapper = dict(paramwise_cfg=None)
train_cfg = dict(max_iters=3 * 2400)
