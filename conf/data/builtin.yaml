# Sepadan's diagnostic pairs, model-written and model-labelled; needs no download
_target_: sepadan.data.sources.builtin
split: test
train_path: null  # training data from elsewhere
group: null  # a column of related rows, which are resampled together
drop_duplicates: false
