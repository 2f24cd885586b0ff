# The `landmarks` checkpoint. It continues the first stage under harsher conditions, also on the
# photographs that tools/label_landmarks.py labels; README.md has the commands.
_base_ = ["wnet-deep_views_three-sets-256.py"]

load_from = "landmarks-stage1"

veil = dict(type="RandomVeil", prob=0.5)
pipeline = [*_base_.centres_pipeline[:2], veil, *_base_.centres_pipeline[2:]]
idrid = dict(_base_.idrid, split="train", pipeline=pipeline)
# It has no `data_root`, so --data-root leaves it alone.
model_labelled = dict(
    type="LandmarkDataset",
    table="work_dirs/model_labelled_centres.csv",
    split="trainval",
    pipeline=pipeline,
)
train_sets = [
    dict(type="RepeatDataset", times=9, dataset=idrid),
    dict(type="RepeatDataset", times=2, dataset=model_labelled),
    *_base_.train_sets[1:],
]
train_dataloader = dict(dataset=dict(datasets=train_sets))

train_cfg = dict(max_iters=5000)
optim_wrapper = dict(optimizer=dict(lr=3e-3))
