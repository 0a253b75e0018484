# Cosine, alignment and word overlap, weighted on dev or train
_target_: sepadan.tasks.matching.Fused
_uses_tokens_: true
