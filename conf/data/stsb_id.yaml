# The paper's data: the STS Benchmark, machine-translated (LazarusNLP/stsb_mt_id)
defaults: [builtin, _self_]
_target_: sepadan.data.sources.hub
repo: LazarusNLP/stsb_mt_id
config: null
revision: d0095a14faeaad923263a0ce2d301f8163b94106
path: null  # a local copy
# Its `score` column is a serial number.
gold: correlation
