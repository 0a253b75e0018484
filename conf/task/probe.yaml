# Classify texts by a logistic regression on the frozen encoder; the default for labelled texts
_target_: sepadan.tasks.probe.Probe
_data_: texts
_needs_: [device]
ngrams: false  # character n-grams beside the encoder
translate: none  # test or train by machine, or human: the data's own translations, a ceiling
translator: null  # a Hub id or folder; by default Helsinki-NLP's opus-mt for the two languages
translator_prompt: null
