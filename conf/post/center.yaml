# Subtract the mean of the training texts' vectors
_target_: sepadan.encoders.post.Center
_kinds_: [dense, tokens, transformer]
