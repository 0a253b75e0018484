"""Distils xlmr with model2vec's defaults, for comparison: `model2vec_peer.py CORPUS OUT`.

Run it in an environment of its own with `model2vec[distill]` and wordfreq, as it needs an older transformers.
Tokens that neither the corpus nor wordfreq's Indonesian list uses are removed first, which makes it ten times quicker.
"""

import re
import sys
from pathlib import Path

import wordfreq
from contenders import XLMR
from model2vec.distill import distill
from transformers import AutoTokenizer


def any_of(words):
    """A pattern shaped like a tree, since a flat list of 20,000 choices would take minutes to match."""
    branches = {}
    for word in words:
        branches.setdefault(word[:1], []).append(word[1:])
    return (
        "(?:" + "|".join(re.escape(first) + any_of(rests) if first else "" for first, rests in branches.items()) + ")"
    )


tokenizer, words = AutoTokenizer.from_pretrained(XLMR), list(wordfreq.get_frequency_dict("id"))
texts = [*Path(sys.argv[1]).read_text("utf-8").splitlines(), *words, *map(str.capitalize, words)]
used = {token for ids in tokenizer(texts)["input_ids"] for token in ids} | set(tokenizer.all_special_ids)
distill(XLMR, token_remove_pattern=f"(?!{any_of(tokenizer.convert_ids_to_tokens(list(used)))}$)").save_pretrained(
    sys.argv[2]
)
