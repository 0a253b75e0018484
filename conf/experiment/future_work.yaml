# The paper's baseline, then its future work step by step: weighting, attention, alignment and a contextual model
jobs:
  - ["encoder=fasttext,fasttext_tfidf,fasttext_sif,fasttext_attention"]
  - [encoder=fasttext_sif, "post=center,remove_pc,whiten"]
  - [encoder=fasttext_sif, encoder.reduplication=true]
  - [encoder=fasttext_sif, encoder.clitics=true]
  - [encoder=fasttext_sif, encoder.stop_words=true]
  - [encoder=fasttext_sif, encoder.stem=true]
  - [encoder=fasttext_sif, post=whiten, "score=align,fused"]
  - [encoder=fasttext_attention, "score=align,fused"]
  - [encoder=xlmr, "score=cosine,fused"]
