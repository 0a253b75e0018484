# Fine-tune a sentence encoder on scored pairs
_target_: sepadan.training.tune.Tune
epochs: 2
rate: 5.0e-5
batch_size: 32
average: true  # with the original weights, as far as dev allows; the model then forgets less
