# Ablation: CA-DSGF + PCP.
_base_ = ["../hd-dinomoe_vit-l_mix-1024.py"]

model = dict(decode_head=dict(experts=["dpt"]))
stream_head = dict(
    type="SegDINOHead",
    in_channels=[1024] * 4,
    num_classes=3,
    loss_decode=dict(_delete_=True, type="PCPLoss", lam=1),
)
stream_stages = dict(model=dict(decode_head=stream_head))
