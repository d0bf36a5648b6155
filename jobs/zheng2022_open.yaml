# Zheng et al.'s recipe on open data with a small encoder, for the studies in studies/open/.
# CLINSTS_DATA names the folder of evaluation data.
data:
  train: $CLINSTS_DATA/similarity/medications.train.tsv
  dev: $CLINSTS_DATA/similarity/medications.dev.tsv
  unlabelled: $CLINSTS_DATA/similarity/medications.dev.tsv  # as in the paper, the test pairs without their scores
  holdout: 0.2
ontology: $CLINSTS_DATA/rxnorm/rxnorm_2026-07-06.zip

backbone:
  model: sentence-transformers/all-MiniLM-L6-v2
  max_length: 128
student:
  epochs: 10
  batch_size: 16
  learning_rate: 5.0e-5
ensemble:
  kind: single
  size: 1  # keeps one checkpoint of each run
graph:
  class_share: 0
  neighbours: null
  features: paper
  blend: false
  baselines: true
cotraining:
  iterations: 3
  epochs: 1
  batch_size: 16

compute:
  cpus_per_worker: 1  # a trial on each core gets more done than one trial on all
