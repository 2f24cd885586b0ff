format: 1
models:
  - name: eyexin-small
    task: question-answering
    status: trained
    summary: Answers simple questions about a fundus photograph, with SmolVLM-256M
    config: eyexin_small_odir.py
    classes:
      - normal
      - diabetic retinopathy
      - glaucoma
      - cataract
      - age-related macular degeneration
      - hypertensive retinopathy
      - myopia
      - other disease
    preprocessing: {size: 256, jpeg_quality: 75}
    host: hf://HuggingFaceTB/SmolVLM-256M-Instruct@d039ab0d4b9311b617e8ffec1d06c8464364aeb3
    builds_on: binext
    split_digest: 6e5b26d5405aa5accc26f720e7df53763170e1b119d267ee09f2589976bccc41
    weights:
      source: package:eyexin-small.safetensors
      sha256: cf1b220ca70676237bda3153601408a5188782aed71398ca26029fd558d0ffd0
    training_data:
      - name: ODIR-5K in a copy of 256 px, with questions made from its labels by templates
        credit: Li, Li, Hu, Wang and Kang, arXiv:2102.07978
        terms: None stated; cite
      - name: The pretrained SmolVLM-256M-Instruct, which is not included
        credit: Hugging Face
        terms: Apache-2.0
    metrics:
      - data: ODIR-5K
        values: {balanced F1: 0.7639, closed F1: 0.5857, open F1: 0.4535, closed precision: 0.5491, closed recall: 0.7635}
      - data: ODIR-5K
        setting: 95% interval, from
        values: {balanced F1: 0.7206, closed F1: 0.5274, open F1: 0.4065}
      - data: ODIR-5K
        setting: 95% interval, to
        values: {balanced F1: 0.8103, closed F1: 0.6347, open F1: 0.4891}
      - data: ODIR-5K
        setting: LoRA alone
        values: {balanced F1: 0.4842, closed F1: 0.316, open F1: 0.2967, closed precision: 0.426, closed recall: 0.5363}
      - data: ODIR-5K
        setting: blank pictures
        values: {balanced F1: 0.0357, closed F1: 0.0126, open F1: 0.0101, closed precision: 0.0066, closed recall: 0.1429}
      - data: ODIR-5K
        setting: shuffled pictures
        values: {balanced F1: 0.1849, closed F1: 0.1545, open F1: 0.1138, closed precision: 0.1660, closed recall: 0.1917}
    method: |-
      From `tools/test.py eyexin-small eyexin-small --controls`, in bfloat16, on the test patients of `binext`, whom neither model has seen. The 433 eyes with one of the first seven classes each get a closed question with those seven options, in varied words and order; all 521 eyes get an open one. The scores are macro means. Balanced F1 is what equally many eyes of each class would get. Two recipes were compared on the validation patients, where this one's balanced F1 is 0.712; the gap to the test is within the noise of so few rare cases. LoRA alone is `eyexin_small_odir_lora-only.py`, with the same questions, steps and rate (95% interval 0.44 to 0.53); the training that `binext` had is not part of that budget.

      | Class | Recall | F1, at ODIR's mix |
      | --- | --- | --- |
      | normal | 0.51 | 0.61 |
      | diabetic retinopathy | 0.45 | 0.53 |
      | glaucoma | 0.78 | 0.43 |
      | cataract | 1.00 | 0.77 |
      | age-related macular degeneration | 0.91 | 0.69 |
      | hypertensive retinopathy | 0.75 | 0.17 |
      | myopia | 0.94 | 0.89 |

      The learned tanh(gamma) are small, and largest in layer 12. From layer 1 to 29: 0.006, 0.016, 0.014, 0.017, 0.012, 0.023, 0.018, 0.001, 0.005, 0.012, 0.033, 0.038, 0.028, 0.020, 0.017, 0.009, 0.011, 0.022, 0.029, 0.022, -0.015, -0.017, -0.027, 0.018, 0.012, 0.019, 0.002, -0.028, 0.021.
    limits:
      - >-
        It has learnt to name eight classes, and nothing else. It cannot grade, count or locate a
        lesion, explain a finding, write a report or give advice. Asked for those, it still writes
        something, which is invented.
      - >-
        It is tuned for equally common classes, so it sees rare diseases far too often: it calls
        49% of normal eyes diseased. Its probabilities are not calibrated. For a cohort, use `binext`.
      - >-
        Its choice depends on how it is asked. On 56 validation eyes, reversing the options changed
        7% of its answers, and other words with another order 16%.
      - It knows only English, and options outside its classes get arbitrary probabilities.
      - It sees 256 px, at which the smallest lesions are lost.
      - Its first use downloads 632 MB, and it needs the extra `eyexin`.

  - name: eyexin-7b
    task: question-answering
    status: recipe
    summary: The paper's EyExIn, on Qwen2.5-VL-7B with RET-CLIP
    config: eyexin_qwen-7b.py
    classes: []
    preprocessing: {}
    host: hf://Qwen/Qwen2.5-VL-7B-Instruct
    metrics:
      - {data: TM4K, values: {closed F1: 0.7807, open F1: 0.7291}, reported: the EyExIn paper}
      - {data: JSIEC, values: {closed F1: 0.8066, open F1: 0.6310}, reported: the EyExIn paper}
      - {data: Retina, values: {closed F1: 0.7127, open F1: 0.6780}, reported: the EyExIn paper}
      - {data: ODIR, values: {closed F1: 0.6009, open F1: 0.5670}, reported: the EyExIn paper}
    limits:
      - The paper's training data and TM4K are private, and it gives neither its prompts nor its subsets.
      - This config has run only at toy size.

  - name: eyexin-3b
    task: question-answering
    status: recipe
    summary: The paper's EyExIn, on Qwen2.5-VL-3B
    config: eyexin_qwen-3b.py
    classes: []
    preprocessing: {}
    host: hf://Qwen/Qwen2.5-VL-3B-Instruct
    limits:
      - This config has run only at toy size.
