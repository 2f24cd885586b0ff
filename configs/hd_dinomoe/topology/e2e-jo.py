# Row A in a single stage, with everything trained together.
_base_ = ["ts-fft.py"]

stream_stages = None
train_cfg = dict(max_epochs=80)
