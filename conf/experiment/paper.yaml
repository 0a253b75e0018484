# Dewi (2025) in each reading of its tokenisation and of duplicates, beside the published figures
settings:
  - encoder=fasttext
  - data=stsb_id
  - encoder.tokenizer=whitespace,words
  - encoder.lowercase=false,true
  - data.drop_duplicates=false,true
