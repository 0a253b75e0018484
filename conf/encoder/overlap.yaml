# Dice overlap of word sets: the floor that an encoder should beat
_target_: sepadan.encoders.lexical.WordSets
_kind_: sets
tokenizer: words
lowercase: true
