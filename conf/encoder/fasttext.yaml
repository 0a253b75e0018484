# The paper's method: the plain mean of FastText word vectors, unknown words skipped
_target_: sepadan.encoders.word_pooling.WordPooling
_needs_: [vectors]
tokenizer: words  # words (runs of letters and digits) or whitespace
lowercase: true
weighting: mean  # mean, tfidf or sif
