extends: ../n2c2/beta.yaml
job: ../../zheng2022_open.yaml
sweep:
  graph.beta: [0, 0.2, 0.5, 1]
