# The paper's recipe: the whole BiNeXt-SMSMVL on a frozen ConvNeXt-Tiny.
_base_ = ["../_base_/datasets/odir.py", "../_base_/patient_runtime.py"]

model = dict(
    type="BiNeXt",
    backbone=dict(
        type="TimmConvNeXt",
        pretrained="hf://timm/convnext_tiny.fb_in22k_ft_in1k@bc48a87f119bae1b06418f5340bfa97ef75d4609",
        frozen_stages=4,
        lora_rank=0,
    ),
)

train_cfg = dict(by_epoch=True, max_epochs=100, val_interval=1)
optim_wrapper = dict(type="OptimWrapper", optimizer=dict(type="AdamW", lr=5e-5, weight_decay=0.01))
# As in PyTorch, the cosine goes on past T_max, so the rate rises again.
param_scheduler = dict(type="CosineAnnealingLR", T_max=10, eta_min=1e-6, by_epoch=True)
custom_hooks = [dict(type="PatienceHook", monitor="kappa", patience=20)]
