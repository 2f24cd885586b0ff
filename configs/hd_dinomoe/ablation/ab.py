# Ablation: CA-DSGF + CS-MED.
_base_ = ["../hd-dinomoe_vit-l_mix-1024.py"]

model = dict(decode_head=dict(loss_decode=dict(lam=1)))
stream_head = dict(loss_decode=dict(_delete_=True, type="PCPLoss", lam=1))
stream_stages = dict(model=dict(decode_head=stream_head))
