# Vectors made elsewhere: encoder.path=FILE (`sepadan texts` writes the texts to embed)
_target_: sepadan.encoders.precomputed.Precomputed
path: ???
