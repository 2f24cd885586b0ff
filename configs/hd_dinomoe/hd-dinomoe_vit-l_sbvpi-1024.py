# The final model, tested on SBVPI's vessels.
_base_ = ["hd-dinomoe_vit-l_mix-1024.py"]

sbvpi = dict(type="SBVPIDataset", data_root="data", split="test", pipeline=_base_.pipeline)
test_dataloader = dict(dataset=dict(sbvpi, _delete_=True))
