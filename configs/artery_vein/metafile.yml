format: 1
models:
  - name: artery-vein
    task: segmentation
    status: trained
    summary: Arteries and veins, which overlap where they cross
    config: wnet-deep_self-trained_five-sets-640.py
    classes: &classes [artery, vein]
    preprocessing: {size: 640, fundus: true, enhance: contrast}
    builds_on: vessels
    weights:
      source: package:artery-vein.safetensors
      sha256: 16d445c635868376a7c366f15edf5910f02c2c315296c0d9f3e9af709e4b7485
    training_data:
      - name: RITE, 19 training images (34 is incomplete)
        credit: Hu, Abramoff and Garvin, MICCAI 2013; photographs by Staal et al., IEEE TMI 2004
        terms: Research, by request form
      - name: HRF, images 01-05 of each group
        credit: Labels by Hemelings et al., CMIG 2019; photographs by Budai et al., Int J Biomed Imaging 2013
        terms: Labels, none stated; photographs, CC BY 4.0
      - name: Drishti-GS training photographs, model-labelled
        credit: Sivaswamy et al., ISBI 2014
        terms: Free to use; cite
      - name: CHASE-DB1, the first 8 images, model-labelled
        credit: Fraz et al., IEEE TBME 2012
        terms: Reported as CC BY
      - name: IDRiD training photographs, model-labelled
        credit: Porwal et al., Data 2018
        terms: CC BY 4.0
    metrics:
      - {data: RITE, values: {artery Dice: 0.7971, vein Dice: 0.8258, crossings kept: 0.8856}}
      - {data: HRF, values: {artery Dice: 0.7804, vein Dice: 0.8145, crossings kept: 0.6279}}
    method: >-
      From `tools/benchmarks/accuracy.py artery-vein`: the 20 and 30 test images at their own size,
      from the photograph alone, with pixels pooled and uncertain ones left out. HRF's green marks
      both crossings and uncertain vessels; a green piece is a crossing if it is short and touches
      an artery and a vein. A labelled crossing is kept if both masks meet in it. The weights are
      the run's last.
    limits:
      - >-
        It is unmeasured on other cameras and on disc-centred photographs, for want of labels.
      - It finds only the vessels that `vessels` finds, and shares that model's limits.
      - The terms of DRIVE and RITE restrict these weights to research.

  - name: wnet-paper-artery-vein
    task: segmentation
    status: recipe
    summary: The paper's artery/vein network, on RITE
    config: wnet-plus_40cycles_rite-512.py
    classes: *classes
    preprocessing: {size: 512, fundus: true, enhance: usm}
