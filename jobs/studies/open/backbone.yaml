extends: ../n2c2/backbone.yaml
job: ../../li2021_open.yaml
seeds: 1
set:  # one short run each, since these encoders are far slower than MiniLM
  teacher: null
  student: {steps: 100, batch_size: 16, learning_rate: 3.0e-5, validate_every: 20}
  ensemble: {kind: single, size: 1}
