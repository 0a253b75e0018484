# Score each pair, and correlate the scores with the gold
_target_: sepadan.tasks.similarity.Similarity
_data_: pairs
calibration_pairs: 100  # dev or train pairs on which scores are mapped to the gold's scale
