# Train on each of five languages and test on each: the language-by-language map of NusaX
settings:
  - encoder=xlmr,tfidf
  - data=nusax
  - data.train_language=ind,eng,jav,sun,min
  - data.language=ind,eng,jav,sun,min
