# Ablation: CA-DSGF + CS-MED + PCP + CA-ASW.
_base_ = ["../hd-dinomoe_vit-l_mix-1024.py"]
