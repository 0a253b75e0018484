# Any other transformer or sentence-transformers model: encoder.path=HUB_ID_OR_FOLDER
_target_: sepadan.encoders.transformer.encoder.Transformer
_kind_: transformer
_needs_: [device]
path: ???
revision: null
# Where a setting is null, the model's own applies.
pooling: null  # mean, cls, max or first_last
pool_with: null
layer: null  # from 1
precision: float32  # float32 is exact; int8, float16 and bfloat16 are approximate
prompt: null
max_length: null  # in tokens
trust_remote_code: false
