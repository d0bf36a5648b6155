# Li et al. 2021: ALBERT, STS-B then the clinical pairs, tenfold EDA, a self-ensemble.
# N2C2_DATA holds the 2019 n2c2/OHNLP ClinicalSTS files, and STSB_DATA the STS Benchmark's.
data:
  train: $N2C2_DATA/clinicalSTS2019.train.txt
  dev:
    pairs: $N2C2_DATA/clinicalSTS2019.test.txt
    gold: $N2C2_DATA/clinicalSTS2019.test.gs.sim.txt
  holdout: 0  # the paper trains on all 1,642 pairs

backbone:
  model: albert/albert-base-v2
  max_length: 64
teacher:
  train: $STSB_DATA/sts-train.csv
  dev: $STSB_DATA/sts-dev.csv
  steps: 3598  # the paper does not say which stage these belong to, so each has them
  batch_size: 32
eda:
  factor: 10
student:
  steps: 3598
  batch_size: 32
ensemble:
  kind: checkpoints
  size: 5
  every: 200

compute:
  gpu: true
