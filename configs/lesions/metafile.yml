format: 1
models:
  - name: lesions
    task: segmentation
    status: trained
    summary: Four lesions of diabetic retinopathy, by HD-DinoMoE on two adapted ViT-S streams
    config: hd-dinomoe_vit-s-lora_idrid-1280.py
    classes: &classes [microaneurysm, haemorrhage, hard_exudate, soft_exudate]
    preprocessing: &preprocessing {size: 1280, fundus: true, enhance: contrast, sigma: 24}
    threshold: 0.35
    windows: {crop_size: [256, 256], stride: [208, 208]}
    backbones:
      - hf://timm/vit_small_patch14_reg4_dinov2.lvd142m@c04b5193082a8d5b0c4856c7937384a48136c5de
      - hf://timm/vit_small_patch16_224.dino@10e440b8a34dfd657a90f2fcaa988c6b6a2f0da4
    weights:
      source: package:lesions.safetensors
      sha256: 1085cb13c7a99b0d0bb22cf9a6853901eb1cf5ba67293fcb9b3b1b4a9b5c0dc1
    training_data:
      - &idrid
        name: IDRiD, 45 training photographs at half size
        credit: Porwal et al., Data 2018
        terms: CC BY 4.0
      - name: The pretrained DINOv2 and DINO backbones, which are not included
        credit: Meta AI, through timm
        terms: Apache-2.0
    metrics:
      - data: IDRiD
        values: {mean Dice: 0.6343, microaneurysm: 0.4484, haemorrhage: 0.6247, hard exudate: 0.7522, soft exudate: 0.7120}
      - data: IDRiD
        setting: the baseline, SegDINO on one stream
        values: {mean Dice: 0.5580, microaneurysm: 0.3152, haemorrhage: 0.6289, hard exudate: 0.6421, soft exudate: 0.6458}
    method: >-
      From `tools/test.py lesions lesions`: Dice on the 27 test photographs at half size, with pixels
      pooled per class, from one training run. Nine training photographs were held out to choose
      checkpoints and thresholds; IDRiD names no patients to split by. The baseline has the DINOv2
      stream, the same losses, and as many steps as all three stages. Its head gives one logit per
      token, which holds it back on small lesions.
    limits:
      - &unseen >-
        It learnt from one camera, and only from eyes with retinopathy. It is unmeasured on other
        cameras, and marks some false lesions in healthy eyes, on reflections and near the rim.
      - Its first use downloads 175 MB. `lesions-fast` needs no download.

  - name: lesions-fast
    task: segmentation
    status: trained
    summary: The same four lesions, by a small CNN distilled from `lesions`
    config: wnet_distilled_idrid-1280.py
    classes: *classes
    preprocessing: *preprocessing
    threshold: 0.3
    weights:
      source: package:lesions-fast.safetensors
      sha256: 64a49a8eb68ea306603dc241bedc989052fd96492afdca2b2454af0b2325e72e
    training_data: [*idrid]
    metrics:
      - data: IDRiD
        values: {mean Dice: 0.6412, microaneurysm: 0.4883, haemorrhage: 0.5996, hard exudate: 0.7813, soft exudate: 0.6958}
    method: >-
      From `tools/test.py lesions-fast lesions-fast`, as for `lesions`. Its targets were half IDRiD's
      labels and half the probabilities of `lesions`.
    limits: [*unseen]
