# XLM-R tuned for sentences (paraphrase-multilingual-mpnet-base-v2, 1.1 GB)
defaults: [model, _self_]
path: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
revision: 4328cf26390c98c5e3c738b4460a05b95f4911f5
pooling: mean
