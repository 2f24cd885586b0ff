format: 1
models:
  - name: binext-paper
    task: classification
    status: recipe
    summary: The paper's BiNeXt-SMSMVL at 480 px, on a frozen ConvNeXt-Tiny
    config: binext_frozen_odir-480.py
    classes: &classes [N, D, G, C, A, H, M, O]
    preprocessing: {size: 480, clahe: true}
    backbones: &backbones
      - hf://timm/convnext_tiny.fb_in22k_ft_in1k@bc48a87f119bae1b06418f5340bfa97ef75d4609
    metrics:
      - data: ODIR-5K
        values: {kappa: 0.8472, official F1: 0.9626, macro F1: 0.781}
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
