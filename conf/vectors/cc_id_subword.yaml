# The same with subwords, so that unknown words get vectors too (.bin, a 4.5 GB download)
defaults: [cc_id, _self_]
url: https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/cc.id.300.bin.gz
