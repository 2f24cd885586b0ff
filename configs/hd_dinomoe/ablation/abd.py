# Ablation: CA-DSGF + CS-MED + CA-ASW.
_base_ = ["../hd-dinomoe_vit-l_mix-1024.py"]

model = dict(decode_head=dict(loss_decode=dict(lam=1)))
