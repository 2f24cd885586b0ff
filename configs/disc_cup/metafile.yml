format: 1
models:
  - name: disc-cup
    task: segmentation
    status: trained
    summary: The optic disc and cup, in whole photographs or crops
    config: wnet-deep_crops_two-sets-192.py
    classes: &classes [disc, cup]
    preprocessing: {size: 192, fundus: true, enhance: contrast, sigma: 160, disc_window: 1.75}
    builds_on: landmarks
    weights:
      source: package:disc-cup.safetensors
      sha256: aa6b37eb2ce87f12ef2d2a031cf23111bf32e333d97542aea64ad3eec03901d9
    training_data:
      - name: REFUGE, 400 training and 320 validation crops
        credit: Orlando et al., Med Image Anal 2020
        terms: Research and education
      - name: Drishti-GS, 41 training photographs
        credit: Sivaswamy et al., ISBI 2014
        terms: Free to use; cite
    metrics:
      - {data: REFUGE, values: {disc Dice: 0.9597, cup Dice: 0.8963, CDR error: 0.0353, CDR r: 0.8951}}
      - {data: Drishti-GS, values: {disc Dice: 0.9802, cup Dice: 0.9195, CDR error: 0.0413, CDR r: 0.9241}}
    method: >-
      From `tools/benchmarks/accuracy.py disc-cup`: REFUGE's 400 test crops of 256 px and
      Drishti-GS's 51 whole test photographs at 1,024 px, where three of four experts agree. The
      model locates the disc itself. Dice is the mean per image; the error is the mean absolute one
      of the vertical cup-to-disc ratio, and r its correlation. The weights are the run's last, which
      did best on the 80 held-out REFUGE crops. The run was lengthened after a first look at the
      test sets. REFUGE's validation set shares the test set's camera and was trained on
      here, and these are crops, so the figures do not compare with the challenge's.
    limits:
      - >-
        The cup is unmeasured on other cameras. Experts differ on where it ends, so compare ratios
        within one camera and one model.
      - The terms of REFUGE restrict these weights to research.

  - name: wnet-paper-disc-cup
    task: segmentation
    status: recipe
    summary: The paper's disc/cup network, on REFUGE
    config: wnet-plus_20cycles_refuge-512.py
    classes: *classes
    preprocessing: {size: 512, fundus: true, enhance: usm}
