# Zheng et al. 2022: Bio_ClinicalBERT and a GCN on the medical graph teach each other.
# N2C2_DATA holds the 2019 n2c2/OHNLP ClinicalSTS files. Run `clinsts ontology install` first, for RxNorm's paths.
data:
  train:
    - $N2C2_DATA/clinicalSTS2019.train.txt
    - pairs: $N2C2_DATA/clinicalSTS2019.test.txt
      gold: $N2C2_DATA/clinicalSTS2019.test.gs.sim.txt
  tablets_only: true
  test_split: 0.35  # these pairs are co-training's target; their scores are only reported on

backbone:
  model: emilyalsentzer/Bio_ClinicalBERT
  lowercase: false  # the model is cased, though its tokenizer on the hub is not
  max_length: 128
student:
  epochs: 200
ensemble:
  kind: single
  size: 1  # keeps one checkpoint of each run
graph:
  alpha: 0.5  # the paper's local graph has alpha 0.2 and beta 0
  beta: 0.5
  class_share: 0
  neighbours: null
  features: paper
  blend: false  # the paper scores with the co-trained backbone alone
  baselines: true
cotraining:
  iterations: 5
  epochs: 20
  gamma_backbone: 0.5
  gamma_graph: 0.5

compute:
  gpu: true
