# A smaller, faster multilingual sentence model (paraphrase-multilingual-MiniLM-L12-v2, 0.5 GB)
defaults: [model, _self_]
path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
revision: e8f8c211226b894fcb81acc59f3b34ba3efd5f42
pooling: mean
