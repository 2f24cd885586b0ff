# The paper's recipe.
_base_ = ["wnet-plus_20cycles_drive-512.py"]

prepare = dict(type="PreparePhoto", size=1024, enhance="usm")
train_pipeline = [prepare if s["type"] == "PreparePhoto" else s for s in _base_.train_pipeline]
test_pipeline = [prepare if s["type"] == "PreparePhoto" else s for s in _base_.test_pipeline]
train_dataloader = dict(dataset=dict(type="HRFVesselDataset", pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(type="HRFVesselDataset", pipeline=test_pipeline))
test_dataloader = dict(dataset=dict(type="HRFVesselDataset", pipeline=test_pipeline))
train_cfg = dict(max_epochs=30 * 50)
