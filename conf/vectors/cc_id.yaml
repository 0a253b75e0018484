# Facebook's Indonesian vectors, as in the paper (.vec, a 1.2 GB download)
_target_: sepadan.encoders.vectors.sources.Pretrained
_licence_: CC BY-SA 3.0
url: https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/cc.id.300.vec.gz
path: null  # a local copy
