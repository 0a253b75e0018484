# Your own pairs or labelled texts: data.path=FILE, a folder with train, dev and test files, or a Hub id
defaults: [builtin, _self_]
_target_: sepadan.data.sources.local
path: ???
# Columns are recognised unless they are named here, by header or by position from 1.
text_1: null  # or several keys, of which the best match counts: [kunci1,kunci2]
text_2: null
text: null  # of labelled texts
gold: null  # or several annotators, whose mean counts: [ani,budi]
blank_answers: skip  # or zero
encoding: utf-8
sheet: null
language: null  # in a folder with one folder for each language
train_language: null  # one, or several: [ind,eng]
config: null  # of a Hub data set
revision: null
