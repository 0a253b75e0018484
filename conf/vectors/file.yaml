# Your own .vec or .bin, gzipped or not: vectors.path=FILE
_target_: sepadan.encoders.vectors.sources.Pretrained
path: ???
