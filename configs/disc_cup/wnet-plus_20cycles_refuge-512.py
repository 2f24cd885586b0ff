# The paper's disc/cup network and recipe, on the whole picture. The paper has one softmax over
# background, rim and cup; here the disc includes the cup.
_base_ = ["../wnet/wnet-plus_20cycles_drive-512.py"]

model = dict(
    backbone=dict(num_classes=2),
    decode_head=dict(num_classes=2),
    auxiliary_head=dict(num_classes=2),
)
train_dataloader = dict(dataset=dict(type="RefugeDataset"))
val_dataloader = dict(dataset=dict(type="RefugeDataset"))
test_dataloader = dict(dataset=dict(type="RefugeDataset"))
