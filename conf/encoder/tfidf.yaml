# TF-IDF of character n-grams: a strong baseline that needs no model
_target_: sepadan.encoders.lexical.CharacterNgrams
_kind_: sparse
tokenizer: words
lowercase: true
min_n: 2
max_n: 4
