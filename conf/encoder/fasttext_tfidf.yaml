# FastText word vectors, weighted by inverse document frequency
defaults: [fasttext, _self_]
weighting: tfidf
