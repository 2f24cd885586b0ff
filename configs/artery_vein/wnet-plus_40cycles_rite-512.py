# The paper's artery/vein network and recipe, outlining the vessels by itself. The paper has one
# softmax over background, uncertain, artery and vein; here the two classes may overlap.
_base_ = ["../wnet/wnet-plus_20cycles_drive-512.py"]

model = dict(
    backbone=dict(num_classes=2, widths=(8, 16, 32, 64)),
    decode_head=dict(num_classes=2),
    auxiliary_head=dict(num_classes=2),
)
train_dataloader = dict(dataset=dict(type="RiteDataset"))
val_dataloader = dict(dataset=dict(type="RiteDataset"))
test_dataloader = dict(dataset=dict(type="RiteDataset"))
train_cfg = dict(max_epochs=40 * 50)
