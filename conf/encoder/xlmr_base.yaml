# Raw XLM-R, not tuned for sentences (xlm-roberta-base, 1.1 GB)
defaults: [model, _self_]
path: FacebookAI/xlm-roberta-base
revision: e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
pooling: mean
