# The paper's recipe with the whole backbone trained too.
_base_ = "binext_frozen_odir-480.py"

model = dict(backbone=dict(frozen_stages=0, lora_rank=None, drop_path_rate=0.1, with_cp=True))
