# Rebuilds the verifier that ships. Copy verifier.json and verifier.safetensors from the bundle
# to clinsts/models/data/default_verifier.
kind: verifier
data:
  train: data/rewordings.*.jsonl
  dev: ../benchmarks/data/rewordings.held_out.jsonl
  holdout: 0.25
ontology: starter

backbone:
  model: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
  layers: [6, 9, 12]
augmentation:
  keep: 0.25
  change: 0.75
student:
  epochs: 4
  learning_rate: 1.0e-3
ensemble:
  kind: checkpoints
  size: 5
harm: 0.001  # among these writers; on other writers' pairs it can be several times as high
compare_with_default: false
