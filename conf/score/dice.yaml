# Twice the shared words over the words of both; the default for overlap, and only for it
_target_: sepadan.tasks.scores.Dice
_kinds_: [sets]
