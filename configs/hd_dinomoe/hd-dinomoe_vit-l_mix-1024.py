# The paper's final model, trained in three stages (TS-BFRA). This is also ablation row ABCD.
_base_ = ["../_base_/sclera_recipe.py"]

stream = dict(type="DINOv3", arch="large", with_cp=True)
model = dict(
    backbone=dict(
        type="DualStream",
        first=dict(stream, pretraining="sat"),
        second=dict(stream, pretraining="lvd"),
        frozen=True,
        cache_gb=70,
    ),
    neck=dict(type="CADSGFNeck", num_classes=3),
    decode_head=dict(
        type="CSMEDHead", in_channels=[1024] * 4, channels=256, loss_decode=dict(lam=2, gamma=1)
    ),
)

# Stages 1 and 2 train one stream each. They are this config, with these changes.
stream_loss = dict(type="CAASWLoss", strategy="balanced", temperature=1, lam=1)
stream_stages = dict(model=dict(decode_head=dict(loss_decode=stream_loss)))
