# The paper's method: the plain mean of FastText word vectors, unknown words skipped
defaults: [overlap, _self_]
_target_: sepadan.encoders.word_pooling.WordPooling
_kind_: tokens
_needs_: [vectors]
weighting: mean  # mean, tfidf or sif
pool_with: null  # MODULE.FUNCTION: your own pooling of token vectors
