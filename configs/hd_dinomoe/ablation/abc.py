# Ablation: CA-DSGF + CS-MED + PCP.
_base_ = ["../hd-dinomoe_vit-l_mix-1024.py"]

stream_head = dict(loss_decode=dict(_delete_=True, type="PCPLoss", lam=1))
stream_stages = dict(model=dict(decode_head=stream_head))
