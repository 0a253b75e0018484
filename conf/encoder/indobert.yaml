# IndoBERT tuned for sentences (congen-simcse-indobert-base)
defaults: [model, _self_]
path: LazarusNLP/congen-simcse-indobert-base
