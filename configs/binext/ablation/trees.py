# The paper's Indicator+AutoML: boosted trees on the biomarkers alone.
_base_ = "full.py"

model = dict(_delete_=True, type="BiomarkerTrees")
train_cfg = dict(max_epochs=1, val_interval=1)
