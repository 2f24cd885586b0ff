format: 1
models:
  - name: sclera-synthetic
    task: segmentation
    status: synthetic
    summary: A tiny HD-DinoMoE for scleral anomalies, trained on drawings alone
    config: hd-dinomoe_vit-nano_drawn-256.py
    classes: &classes [vessel, yellow_black_spot, blood_spot]
    preprocessing: {size: 256, fundus: false, stretch: true}
    weights:
      source: package:sclera-synthetic.safetensors
      sha256: 0389d9b6aba23567776791eab68d37d36aec1489805a61d64370a5ca9e338048
    training_data:
      - name: 800 outer eyes drawn by `ocularzoo.imaging.synthetic_eye`
        credit: OcularZoo
        terms: Apache-2.0
    metrics:
      - {data: Drawn eyes, values: {mDice: 0.8759, mIoU: 0.8239, mBF1: 0.9101, mGFPR: 0.0495}}
    method: >-
      From `tools/test.py sclera-synthetic sclera-synthetic`: 200 further drawings, each image and
      class scored alone. The checkpoint was chosen on 40 others.
    limits:
      - It has never seen a real eye. Its masks of real photographs mean nothing.

  - name: hd-dinomoe-paper
    task: segmentation
    status: recipe
    summary: The paper's final model, with two DINOv3 ViT-L streams, on ML-SASD Mix
    config: hd-dinomoe_vit-l_mix-1024.py
    classes: *classes
    preprocessing: &paper_size {size: 1024, fundus: false, stretch: true}
    metrics:
      - data: ML-SASD Mix
        values: {mDice: 0.7211, mIoU: 0.5844, mBF1: 0.4140, mGFPR: 0.0102}
        reported: &paper the HD-DinoMoE paper
      - data: SBVPI vessels
        values: {mDice: 0.4913, mIoU: 0.3345, mBF1: 0.5309}
        reported: *paper
    limits:
      - ML-SASD is unreleased, and DINOv3's weights are gated under their own licence.

  - name: segdino-paper
    task: segmentation
    status: recipe
    summary: The paper's strongest baseline, with one DINOv3 ViT-L stream
    config: baselines/segdino-sat.py
    classes: *classes
    preprocessing: *paper_size
    metrics:
      - data: ML-SASD Mix
        values: {mDice: 0.7044, mIoU: 0.5663, mBF1: 0.3826, mGFPR: 0.0114}
        reported: *paper
