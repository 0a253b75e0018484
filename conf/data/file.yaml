# Your own pairs: data.path=FILE, or a folder with train, dev and test files
defaults: [builtin, _self_]
_target_: sepadan.data.sources.local
path: ???
# Columns are recognised unless they are named here, by header or by position from 1.
text_1: null
text_2: null
gold: null
encoding: utf-8
sheet: null
