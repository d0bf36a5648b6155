# A verifier over the large DeBERTa, which is about three times as costly to run. Meant for a GPU.
kind: verifier
data:
  train: data/rewordings.*.jsonl
  dev: ../benchmarks/data/rewordings.held_out.jsonl
  holdout: 0.25
ontology: starter

backbone:
  model: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli
  layers: [12, 18, 24]
student:
  epochs: 4
  learning_rate: 1.0e-3
ensemble:
  kind: checkpoints
  size: 5
harm: 0.001  # among these writers; on other writers' pairs it can be several times as high

compute:
  gpu: true
