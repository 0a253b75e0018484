# Match each word softly with the other sentence's words; rare words weigh more
_target_: sepadan.tasks.matching.Align
_kinds_: [tokens, transformer]
_uses_tokens_: true
