format: 1
models:
  - name: vessels
    task: segmentation
    status: trained
    summary: Retinal vessels in colour fundus photographs, trained on five sources
    config: wnet-wide_self-trained_five-sets-1280.py
    classes: &classes [vessel]
    preprocessing: {size: 1280, fundus: true, enhance: contrast}
    threshold: 0.4
    weights:
      source: package:vessels.safetensors
      sha256: 1e8d056ed9a0e4fecb029c2b8b36ee97b43578c78da3317d33dda9f0d7acd110
    training_data:
      - &drive
        name: DRIVE, 20 training images
        credit: Staal et al., IEEE TMI 2004
        terms: Research, on registration
      - name: CHASE-DB1, the first 8 images
        credit: Fraz et al., IEEE TBME 2012
        terms: Reported as CC BY
      - name: HRF, images 01-05 of each group
        credit: Budai et al., Int J Biomed Imaging 2013
        terms: CC BY 4.0
      - name: Drishti-GS training photographs, vessels model-labelled
        credit: Sivaswamy et al., ISBI 2014
        terms: Free to use; cite
      - name: IDRiD training photographs and lesion masks, vessels model-labelled
        credit: Porwal et al., Data 2018
        terms: CC BY 4.0
    metrics:
      - {data: DRIVE, setting: one pass, values: {Dice: 0.8315, AUC: 0.9813, MCC: 0.8067}}
      - {data: CHASE-DB1, setting: one pass, values: {Dice: 0.8198, AUC: 0.9862, MCC: 0.8018}}
      - {data: HRF, setting: one pass, values: {Dice: 0.8143, AUC: 0.9846, MCC: 0.7963}}
      - {data: DRIVE, setting: four flips, values: {Dice: 0.8324, AUC: 0.9818, MCC: 0.8078}}
      - {data: CHASE-DB1, setting: four flips, values: {Dice: 0.8214, AUC: 0.9867, MCC: 0.8035}}
      - {data: HRF, setting: four flips, values: {Dice: 0.8157, AUC: 0.9853, MCC: 0.7979}}
    method: >-
      From `tools/test.py vessels vessels [--tta]`: each set's test images (20, 20 and 30) at their
      own size, against the first observer, with the pixels inside the field of view pooled.
      CHASE-DB1's field-of-view masks are those of the Little W-Net authors. The weights are the
      run's last, and the threshold was fixed on training images.
    limits:
      - >-
        These weights are unmeasured on other cameras. Short runs of the first stage that left one
        set out (`wnet-wide_patches_without-*`) reached Dice 0.752 on DRIVE, 0.742 on CHASE-DB1 and
        0.707 on HRF when it was unseen. They marked too little on DRIVE and too much on the
        other two, so do not compare vessel density or width across cameras.
      - &scale >-
        It expects a whole colour photograph of 30 to 50 degrees. Crops, thumbnails, wide-field and
        laser images are outside its training.
      - The terms of DRIVE restrict these weights to research.

  - name: wnet-drive
    task: segmentation
    status: trained
    summary: The paper's 68k-parameter W-Net+, trained on DRIVE alone
    config: wnet-plus_patches_drive-768.py
    classes: *classes
    preprocessing: {size: 768, fundus: true, enhance: contrast}
    threshold: 0.4
    weights:
      source: package:wnet-drive.safetensors
      sha256: 4448955b0ba70da27d33c9d2125ee7081a85253b17133b422794b5f85a3ee2c6
    training_data: [*drive]
    metrics:
      - {data: DRIVE, setting: one pass, values: {Dice: 0.8302, AUC: 0.9805, MCC: 0.8052}}
      - {data: DRIVE, setting: four flips, values: {Dice: 0.8317, AUC: 0.9812, MCC: 0.8069}}
    method: >-
      From `tools/test.py wnet-drive wnet-drive [--tta]`: the 20 test images at their own size,
      against the first observer, with the pixels inside the field of view pooled. The weights are
      the run's last, and the threshold was fixed on training images. The card of
      `wnet-paper-drive` has the paper's figures.
    limits:
      - It has seen one camera. For any other, use `vessels`.
      - *scale
      - The terms of DRIVE restrict these weights to research.

  - name: wnet-paper-drive
    task: segmentation
    status: recipe
    summary: The paper's recipe for DRIVE
    config: wnet-plus_20cycles_drive-512.py
    classes: *classes
    preprocessing: {size: 512, fundus: true, enhance: usm}
    metrics:
      - data: DRIVE
        setting: four flips
        values: {Dice: 0.8311, AUC: 0.9815, MCC: 0.8062}
        reported: &paper the BiNeXt-SMSMVL paper

  - name: wnet-paper-chase
    task: segmentation
    status: recipe
    summary: The paper's recipe for CHASE-DB1
    config: wnet-plus_40cycles_chase-512.py
    classes: *classes
    preprocessing: {size: 512, fundus: true, enhance: usm}
    metrics:
      - data: CHASE-DB1
        setting: four flips
        values: {Dice: 0.8192, AUC: 0.9851, MCC: 0.7992}
        reported: *paper

  - name: wnet-paper-hrf
    task: segmentation
    status: recipe
    summary: The paper's recipe for HRF
    config: wnet-plus_30cycles_hrf-1024.py
    classes: *classes
    preprocessing: {size: 1024, fundus: true, enhance: usm}
    metrics:
      - data: HRF
        setting: four flips
        values: {Dice: 0.8132, AUC: 0.9833, MCC: 0.7937}
        reported: *paper
