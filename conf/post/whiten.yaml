# Give every direction the same spread on the training texts
_target_: sepadan.encoders.post.Whiten
_kinds_: [dense, tokens, transformer]
