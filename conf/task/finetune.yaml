# Classify texts by training the whole transformer under a new head
_target_: sepadan.tasks.finetune.Finetune
_data_: texts
_kinds_: [transformer]
_needs_: [device]
epochs: null  # 3, or with few texts as many as make 150 steps
patience: 3  # epochs with no gain on dev
rate: 3.0e-5  # the new head learns ten times as fast
batch_size: 8
partner: null  # a second transformer, such as xlmr, to train too; their probabilities are averaged
out: models  # the folder in which models are saved
translate: none
translator: null
translator_prompt: null
