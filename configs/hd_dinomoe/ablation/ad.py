# Ablation: CA-DSGF + CA-ASW.
_base_ = ["../hd-dinomoe_vit-l_mix-1024.py"]

model = dict(decode_head=dict(experts=["dpt"], loss_decode=dict(lam=1)))
stream_head = dict(type="SegDINOHead", in_channels=[1024] * 4, num_classes=3)
stream_stages = dict(model=dict(decode_head=stream_head))
