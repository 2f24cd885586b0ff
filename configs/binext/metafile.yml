format: 1
models:
  - name: binext
    task: classification
    status: trained
    summary: ODIR's eight diagnoses from one or both eyes, as calibrated probabilities
    config: binext_lora_odir-256.py
    classes: &classes [N, D, G, C, A, H, M, O]
    preprocessing: {size: 256, jpeg_quality: 75, clahe: true}
    backbones: &backbones
      - hf://timm/convnext_tiny.fb_in22k_ft_in1k@bc48a87f119bae1b06418f5340bfa97ef75d4609
    segmenters:
      vessels: {name: vessels, size: 512, sha256: 1e8d056ed9a0e4fecb029c2b8b36ee97b43578c78da3317d33dda9f0d7acd110}
      landmarks: {name: landmarks, size: 256, sha256: 580868e98c04296cf8e884456d4034c740214a62813ea74b3ae145656df67189}
      artery-vein: {name: artery-vein, size: 384, sha256: 16d445c635868376a7c366f15edf5910f02c2c315296c0d9f3e9af709e4b7485}
      disc-cup: {name: disc-cup, size: 192, sha256: aa6b37eb2ce87f12ef2d2a031cf23111bf32e333d97542aea64ad3eec03901d9}
    split_digest: 6e5b26d5405aa5accc26f720e7df53763170e1b119d267ee09f2589976bccc41
    weights:
      source: package:binext.safetensors
      sha256: 0c7e32473f197b0e9a77c97aace65db5c3557ea69cf4a0ca3317b66070f68e24
    training_data:
      - name: ODIR-5K, 2,169 patients in a copy of 256 px
        credit: Li, Li, Hu, Wang and Kang, arXiv:2102.07978
        terms: None stated; cite
      - name: The pretrained ConvNeXt-Tiny, which is not included
        credit: Meta AI, through timm
        terms: Apache-2.0
    metrics:
      - data: ODIR-5K
        values: {kappa: 0.5419, ODIR AUC: 0.9334, ODIR F1: 0.8981, ECE: 0.0135, macro F1: 0.5801, macro AUC: 0.9088}
      - data: ODIR-5K
        setting: 95% interval, from
        values: {kappa: 0.4817, ODIR AUC: 0.9198, ODIR F1: 0.8847, ECE: 0.0108, macro F1: 0.5238, macro AUC: 0.8890}
      - data: ODIR-5K
        setting: 95% interval, to
        values: {kappa: 0.5989, ODIR AUC: 0.9460, ODIR F1: 0.9110, ECE: 0.0275, macro F1: 0.6272, macro AUC: 0.9282}
      - data: ODIR-5K
        setting: the patient from one eye
        values: {kappa: 0.4613, ODIR AUC: 0.9087, ECE: 0.0074}
      - data: ODIR-5K
        setting: each eye by its own labels
        values: {kappa: 0.6109, ODIR AUC: 0.9438, ECE: 0.0091}
    method: |-
      From `tools/test.py binext binext`, after one training run. The copy pictures 2,713 of ODIR's training patients. Of those 271 are the test, 21 of them with one eye, and 273 others chose the checkpoint and fitted the calibration. `landmarks` learnt from ODIR photographs of all three parts, without their diagnoses. Intervals come from resampling patients. Scores at 256 px do not compare with published ones.

      | Class | AUC | Recall | Specificity | F1 |
      | --- | --- | --- | --- | --- |
      | `N`, normal | 0.81 (0.76 to 0.86) | 0.63 (0.53 to 0.73) | 0.78 (0.72 to 0.84) | 0.60 (0.52 to 0.69) |
      | `D`, diabetic retinopathy | 0.83 (0.77 to 0.87) | 0.51 (0.40 to 0.61) | 0.93 (0.90 to 0.97) | 0.62 (0.52 to 0.70) |
      | `G`, glaucoma | 0.98 (0.95 to 1.00) | 0.38 (0.14 to 0.62) | 0.99 (0.98 to 1.00) | 0.50 (0.21 to 0.71) |
      | `C`, cataract | 1.00 (0.99 to 1.00) | 0.93 (0.76 to 1.00) | 0.99 (0.98 to 1.00) | 0.90 (0.75 to 1.00) |
      | `A`, macular degeneration | 0.96 (0.91 to 0.99) | 0.64 (0.36 to 0.90) | 0.98 (0.96 to 1.00) | 0.64 (0.38 to 0.82) |
      | `H`, hypertensive retinopathy | 0.89 (0.79 to 0.97) | 0.00 (0.00 to 0.00) | 1.00 (1.00 to 1.00) | 0.00 (0.00 to 0.00) |
      | `M`, myopia | 1.00 (1.00 to 1.00) | 1.00 (1.00 to 1.00) | 0.99 (0.98 to 1.00) | 0.93 (0.80 to 1.00) |
      | `O`, other | 0.80 (0.74 to 0.86) | 0.32 (0.22 to 0.44) | 0.96 (0.93 to 0.99) | 0.45 (0.32 to 0.57) |
    limits:
      - >-
        Above 0.5 it finds no hypertensive retinopathy, half of diabetic retinopathy, and about a third
        of glaucoma and of other disease. A low probability rules nothing out.
      - >-
        The probabilities are calibrated for ODIR's mix, in which two thirds of the patients have a
        disease. They will run too high in a healthier population.
      - It sees 256 px, at which the smallest lesions are lost.
      - Its first use downloads 114 MB.

  - name: binext-paper
    task: classification
    status: recipe
    summary: The paper's BiNeXt-SMSMVL at 480 px, on a frozen ConvNeXt-Tiny
    config: binext_frozen_odir-480.py
    classes: *classes
    preprocessing: {size: 480, clahe: true}
    backbones: *backbones
    metrics:
      - data: ODIR-5K
        values: {kappa: 0.8472, ODIR F1: 0.9626, macro F1: 0.781}
        reported: the BiNeXt paper
    limits:
      - >-
        The reported kappa is not from a random split of patients: 65% of the cases in the paper's
        per-class table have diabetic retinopathy, against 33% in ODIR, and its validation set is
        also its test. Expect far less.

  - name: binext-eyepacs
    task: classification
    status: recipe
    summary: Five grades of diabetic retinopathy, by BiNeXt on EyePACS
    config: binext_finetuned_eyepacs-480.py
    classes: [at_least_mild, at_least_moderate, at_least_severe, proliferative]
    preprocessing: {size: 480, clahe: true}
    metrics:
      - data: EyePACS
        values: {kappa: 0.8893}
        reported: the BiNeXt paper
    limits:
      - The paper gives no protocol for this figure.
