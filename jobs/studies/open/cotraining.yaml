extends: ../n2c2/cotraining.yaml
job: ../../zheng2022_open.yaml
