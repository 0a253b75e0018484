# Classify texts by training the whole transformer under a new head
_target_: sepadan.tasks.finetune.Finetune
_data_: texts
_kinds_: [transformer]
_needs_: [device]
epochs: 6
patience: 3  # epochs with no gain on dev
rate: 5.0e-5
batch_size: 16
out: models  # the folder in which models are saved
translate: none
translator: null
translator_prompt: null
