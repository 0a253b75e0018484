# Remove the training texts' first principal component
_target_: sepadan.encoders.post.RemoveComponent
_kinds_: [dense, tokens, transformer]
