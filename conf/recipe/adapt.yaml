# Continue masked-language-model training on corpus=FILE
_target_: sepadan.training.adapt.Adapt
epochs: 1
rate: 5.0e-5
batch_size: 32
