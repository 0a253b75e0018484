# Dice overlap of word sets: the floor that an encoder should beat
_target_: sepadan.encoders.lexical.WordSets
_kind_: sets
tokenizer: words  # words (runs of letters and digits) or whitespace
lowercase: true
reduplication: false  # anak-anak becomes anak
slang: null  # a table of slang words and their standard forms
clitics: false  # rumahnya becomes rumah
stop_words: false  # drops function words, and no negation
stem: false  # Snowball's Indonesian stemmer
