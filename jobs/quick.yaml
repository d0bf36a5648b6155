# A few minutes on two CPU cores, on the fictional pairs in examples/.
data:
  train: ../examples/pairs.train.tsv
  unlabelled: ../examples/pairs.unlabelled.tsv
  dev: ../examples/pairs.dev.tsv
  holdout: 0.2

backbone:
  model: cross-encoder/stsb-distilroberta-base  # it has already learnt STS-B, so there is no teacher stage
eda:
  factor: 4
student:
  epochs: 1
  batch_size: 16
  learning_rate: 5.0e-5
ensemble:
  kind: average
  size: 2
graph:
  baselines: true
cotraining:
  iterations: 2
  steps: 8
  batch_size: 16
  learning_rate: 1.0e-5
