# The combined recipe with every stage on, sized for two CPU cores.
# CLINSTS_DATA names the folder of evaluation data.
data:
  train:
    - $CLINSTS_DATA/similarity/notes.train.tsv
    - $CLINSTS_DATA/similarity/medications.train.tsv
  dev:
    - $CLINSTS_DATA/similarity/notes.dev.tsv
    - $CLINSTS_DATA/similarity/medications.dev.tsv
    - ../benchmarks/data/prescriptions.held_out.tsv  # another writer's, with no sentence of the train files
  unlabelled: ../examples/pairs.unlabelled.tsv  # not the dev pairs, so the figures hold for pairs never seen
ontology: starter

teacher:
  train: $CLINSTS_DATA/stsb/train.csv
  epochs: 1
  batch_size: 16
  learning_rate: 3.0e-5
eda:
  factor: 5
student:
  epochs: 1
  batch_size: 16
ensemble:
  kind: checkpoints
  size: 4
  every: 30
graph: {}
cotraining:
  iterations: 1
  steps: 24
  batch_size: 16
  learning_rate: 5.0e-6
default_share: 0.8  # 300 prescriptions are too few to learn all that the default knows of drugs
