# Your own classes, from DATA_ROOT/labels.csv: see docs/binext.md.
_base_ = "binext_lora_odir-256.py"

patients = dict(type="PatientTableDataset", table="labels.csv", classes=[])
splitting = dict(folds=5, val_every=5)
preprocessing = dict(jpeg_quality=None)
train_cfg = dict(val_interval=1)
