format: 1
models:
  - name: landmarks
    task: landmarks
    status: trained
    summary: The centres of the optic disc and the fovea, and the side of the eye
    config: wnet-deep_self-trained_four-sets-256.py
    classes: [disc, fovea, temporal]
    preprocessing: {size: 256, fundus: true, enhance: contrast, sigma: 40}
    weights:
      source: package:landmarks.safetensors
      sha256: 580868e98c04296cf8e884456d4034c740214a62813ea74b3ae145656df67189
    training_data:
      - name: IDRiD, 366 training photographs at an eighth of their size
        credit: Porwal et al., Data 2018; centres via the Berens lab's table
        terms: CC BY 4.0
      - name: Drishti-GS, 50 training photographs
        credit: Sivaswamy et al., ISBI 2014
        terms: Free to use; cite
      - name: REFUGE, 720 training and validation crops
        credit: Orlando et al., Med Image Anal 2020
        terms: Research and education
      - name: ODIR-5K, 1,219 photographs, model-labelled
        credit: Li, Li, Hu, Wang and Kang, arXiv:2102.07978
        terms: None stated; cite
    metrics:
      - {data: IDRiD, values: {disc within half a radius: 0.9903, fovea within a radius: 0.9903}}
      - {data: CSDI, values: {disc in its box: 0.9818}}
      - {data: ODIR-5K, values: {side right: 0.9429, side wrong: 0.0047}}
    method: >-
      From `tools/benchmarks/accuracy.py landmarks`. On IDRiD's 103 test photographs, the share
      with the disc within half a disc radius and the fovea within one; the radius is the mean of
      IDRiD's disc masks. On the 165 CSDI photographs with a disc box, a set with many cataracts,
      the share with the centre in the box. On the ODIR-5K patients whose number ends in
      0 or 5, none of whom it trained on, the side against the file's name; the rest get no side.
      The first stage's misses on those two sets prompted the haze in the second stage's training.
    limits:
      - >-
        The fovea is scored on macula-centred photographs only. One within half a disc radius of
        the rim is reported as absent.
      - It often finds no disc in the wide atrophy of high myopia.
      - It places a fovea that disease or haze hides by the disc and the vessels.
      - The terms of REFUGE restrict these weights to research.
