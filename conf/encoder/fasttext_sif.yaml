# FastText word vectors with smooth inverse frequency weights, the common component removed
defaults: [fasttext, _self_]
weighting: sif
