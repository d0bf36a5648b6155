# Li et al.'s recipe on open data with a small encoder, for the studies in studies/open/.
# CLINSTS_DATA names the folder of evaluation data.
data:
  train:
    - $CLINSTS_DATA/similarity/notes.train.tsv
    - $CLINSTS_DATA/similarity/medications.train.tsv
  dev:
    - $CLINSTS_DATA/similarity/notes.dev.tsv
    - $CLINSTS_DATA/similarity/medications.dev.tsv
ontology: starter

backbone:
  model: sentence-transformers/all-MiniLM-L6-v2
teacher:
  train: $CLINSTS_DATA/stsb/train.csv
  epochs: 1
  batch_size: 16
  learning_rate: 5.0e-5
eda:
  factor: 10
student:
  steps: 300  # not epochs, so that a student without EDA trains as long
  batch_size: 16
  learning_rate: 5.0e-5
ensemble:
  kind: checkpoints
  size: 3
  every: 50

compute:
  cpus_per_worker: 1  # a trial on each core gets more done than one trial on all
