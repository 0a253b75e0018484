# TF-IDF of character n-grams: a strong baseline that needs no model
defaults: [overlap, _self_]
_target_: sepadan.encoders.lexical.CharacterNgrams
_kind_: sparse
min_n: 2
max_n: 4
