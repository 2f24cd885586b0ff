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
      sha256: 0eb2354596bf3b1931f67ba0e3f3ad9e73136b22a0cd9ef2f5ba8cf6f6b51a41
    training_data:
      - name: ODIR-5K, 2,169 patients in a copy of 256 px
        credit: Li, Li, Hu, Wang and Kang, arXiv:2102.07978
        terms: None stated; cite
      - name: The pretrained ConvNeXt-Tiny, which is not included
        credit: Meta AI, through timm
        terms: Apache-2.0
    metrics:
      - data: ODIR-5K
        values: {kappa: 0.5612, ODIR AUC: 0.9382, ODIR F1: 0.9022, ECE: 0.0141, macro F1: 0.6323, macro AUC: 0.9139}
      - data: ODIR-5K
        setting: 95% interval, from
        values: {kappa: 0.5014, ODIR AUC: 0.9251, ODIR F1: 0.8888, ECE: 0.0116, macro F1: 0.5698, macro AUC: 0.8965}
      - data: ODIR-5K
        setting: 95% interval, to
        values: {kappa: 0.6207, ODIR AUC: 0.9507, ODIR F1: 0.9151, ECE: 0.0277, macro F1: 0.6945, macro AUC: 0.9300}
      - data: ODIR-5K
        setting: the patient from one eye
        values: {kappa: 0.4907, ODIR AUC: 0.9136, ECE: 0.0120}
      - data: ODIR-5K
        setting: each eye by its own labels
        values: {kappa: 0.6289, ODIR AUC: 0.9473, ECE: 0.0074}
    method: |-
      From `tools/test.py binext binext`, after a run of its config and then one of `binext_lora_odir-256_second-run.py`. The first run alone had been scored on the same test, at a kappa of 0.542. The copy pictures 2,713 of ODIR's training patients. Of those 271 are the test, 21 of them with one eye, and 273 others chose the checkpoint and fitted the calibration. `landmarks` learnt from ODIR photographs of all three parts, without their diagnoses. Intervals come from resampling patients. Scores at 256 px do not compare with published ones.

      | Class | AUC | Recall | Specificity | F1 |
      | --- | --- | --- | --- | --- |
      | `N`, normal | 0.82 (0.77 to 0.87) | 0.60 (0.50 to 0.70) | 0.80 (0.74 to 0.86) | 0.59 (0.51 to 0.67) |
      | `D`, diabetic retinopathy | 0.83 (0.78 to 0.88) | 0.48 (0.38 to 0.58) | 0.92 (0.88 to 0.96) | 0.59 (0.49 to 0.68) |
      | `G`, glaucoma | 0.97 (0.95 to 0.99) | 0.38 (0.14 to 0.62) | 0.98 (0.96 to 1.00) | 0.44 (0.20 to 0.65) |
      | `C`, cataract | 1.00 (0.99 to 1.00) | 0.93 (0.76 to 1.00) | 1.00 (0.99 to 1.00) | 0.93 (0.79 to 1.00) |
      | `A`, macular degeneration | 0.97 (0.91 to 1.00) | 0.79 (0.56 to 1.00) | 0.99 (0.98 to 1.00) | 0.81 (0.62 to 0.95) |
      | `H`, hypertensive retinopathy | 0.88 (0.83 to 0.94) | 0.11 (0.00 to 0.38) | 1.00 (1.00 to 1.00) | 0.20 (0.00 to 0.55) |
      | `M`, myopia | 1.00 (1.00 to 1.00) | 1.00 (1.00 to 1.00) | 0.99 (0.98 to 1.00) | 0.93 (0.80 to 1.00) |
      | `O`, other | 0.84 (0.78 to 0.89) | 0.42 (0.31 to 0.55) | 0.97 (0.95 to 0.99) | 0.56 (0.44 to 0.67) |
    limits:
      - >-
        Above 0.5 it finds hardly any hypertensive retinopathy, half of diabetic retinopathy, and two
        fifths of glaucoma and of other disease. A low probability rules nothing out.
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
