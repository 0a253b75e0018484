# Raw IndoBERT, not tuned for sentences (indobert-base-p1)
defaults: [model, _self_]
path: indobenchmark/indobert-base-p1
pooling: mean
