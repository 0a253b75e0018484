# FastText word vectors under an attention layer, learnt on train and stopped on dev
defaults: [overlap, _self_]
_target_: sepadan.encoders.attention.Attention
_kind_: tokens
_needs_: [vectors, seed]
epochs: 12
