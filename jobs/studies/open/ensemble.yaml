extends: ../n2c2/ensemble.yaml
job: ../../li2021_open.yaml
