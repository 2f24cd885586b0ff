format: 1
models:
  - name: eye-parts
    task: segmentation
    status: trained
    summary: The sclera and the iris in a photograph of the outer eye
    config: mobilenet-fpn_eye-parts-256.py
    classes: [sclera, iris]
    preprocessing: {size: 256, fundus: false, enhance: levels}
    weights:
      source: package:eye-parts.safetensors
      sha256: 60f581674003823d8b56c1f6833f4a4f133067a14f7f53d6b06629298a7a681e
    training_data:
      - name: EyeParts, real frames and rendered eyes
        credit: Öz et al., AETiC 2021
        terms: None stated; cite
      - name: 100 pictures drawn by `ocularzoo.imaging`
        credit: OcularZoo
        terms: Apache-2.0
      - name: The pretrained MobileNetV4 `mobilenetv4_conv_small.e2400_r224_in1k`, from ImageNet-1k
        credit: Qin et al., 2024; weights from timm
        terms: Apache-2.0
    metrics:
      - {data: EyeParts, values: {sclera Dice: 0.8708, iris Dice: 0.9499}}
    method: >-
      From `tools/test.py eye-parts eye-parts`: the mean per frame, at 640 x 480, over the 44 real
      frames of three recordings that were held out whole. The set does not name its people, so
      one may recur in another recording. The weights are the last of the only full run, whose
      sclera Dice is 0.847 on the 33 frames of two further recordings.
    limits:
      - >-
        It was measured only on dim video frames of few people, and is unmeasured on phone
        photographs.
      - >-
        It has seen no fingers on the lids, and no diseased eye but with painted spots. The masks
        that it learnt are coarse, and take in some lashes and the lid's edge.
