# Both papers in one run, with class edges and the extended features. For your own pairs, change the data section.
# docs/results.md gives the evidence for these settings.
# N2C2_DATA holds the 2019 n2c2/OHNLP ClinicalSTS files, and STSB_DATA the STS Benchmark's.
data:
  train: $N2C2_DATA/clinicalSTS2019.train.txt
  unlabelled: $N2C2_DATA/clinicalSTS2019.test.txt  # or the pairs.tsv that `clinsts mine` writes
  dev:
    pairs: $N2C2_DATA/clinicalSTS2019.test.txt
    gold: $N2C2_DATA/clinicalSTS2019.test.gs.sim.txt

backbone:
  model: albert/albert-base-v2
  max_length: 128
teacher:
  train: $STSB_DATA/sts-train.csv
  dev: $STSB_DATA/sts-dev.csv
  steps: 3598
student:
  epochs: 5
ensemble:
  kind: average
graph:
  alpha: 0.39
  beta: 0.89
  baselines: true
cotraining:
  iterations: 2
  steps: 100
  learning_rate: 1.0e-5
  gamma_backbone: 0.17
  gamma_graph: 0.14
default_share: 0.3  # raise it if you have under a thousand pairs

compute:
  gpu: true
