# FastText trained here, on the training split and on vectors.corpus=FILE
_target_: sepadan.encoders.vectors.sources.Local
_needs_: [seed]
corpus: null
dim: 100
epochs: 20
min_count: 1
