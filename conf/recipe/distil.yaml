# A static model, hundreds of times faster, from a teacher and corpus=FILE; refined on data=... if given
_target_: sepadan.training.distil.Distil
dimensions: 512
words: 50000  # at most, from wordfreq's list and the corpus
epochs: 3
rate: 1.5e-3
batch_size: 64
