# The paper's recipe.
_base_ = ["wnet-plus_20cycles_drive-512.py"]

chase = dict(type="ChaseVesselDataset")
train_dataloader = dict(dataset=chase)
val_dataloader = dict(dataset=chase)
test_dataloader = dict(dataset=chase)
train_cfg = dict(max_epochs=40 * 50)
