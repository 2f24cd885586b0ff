# The final model on ML-SASD Clinical.
_base_ = ["hd-dinomoe_vit-l_mix-1024.py"]

train_dataloader = val_dataloader = test_dataloader = dict(dataset=dict(subset="Clinical"))
