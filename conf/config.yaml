defaults:
  - _self_
  - encoder: fasttext
  - vectors: cc_id
  - data: builtin
  - post: none
  - score: cosine
  - task: similarity
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

seed: 0  # for all that is trained or drawn; resampling has a fixed seed of its own
device: auto  # auto, cpu, cuda or mps
corpus: null  # a text file to fit weights on, in place of the train or dev split
select: null  # dev: choose the winner on dev, and report it on test
resume: false  # skip jobs that finished with the same settings, data and model content
language: en  # of the verdict and the report: en or id

# MLflow holds every output, so Hydra writes no folders.
hydra:
  job:
    name: sepadan
    chdir: false
  output_subdir: null
  sweep:
    dir: .
    subdir: ""
