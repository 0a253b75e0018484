# The cosine of the two sentence vectors
_target_: sepadan.tasks.scores.Cosine
