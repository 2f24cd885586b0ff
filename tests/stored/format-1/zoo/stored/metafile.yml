format: 1
models:
- name: stored
  task: segmentation
  preprocessing:
    size: 256
    fundus: true
    enhance: contrast
    sigma: 10
    disc_window: null
    stretch: false
  threshold: 0.5
  windows: null
  builds_on: null
  status: synthetic
  summary: Your model of vessel
  config: config.json
  classes:
  - vessel
  split_digest: null
  training_data:
  - name: Generated images
  method: The validation data also chose the checkpoint, and fitted any calibration,
    so these figures flatter it a little.
  metrics:
  - data: Validation
    values:
      mDice: 0.7671
      mIoU: 0.6222
      mMCC: 0.7652
      mAUC: 0.9614
  weights:
    source: model.safetensors
    sha256: a12deeffa0b2f55d0b10608388bcaab4550fc277a0efd2da0168585db8349961
  backbones: []
