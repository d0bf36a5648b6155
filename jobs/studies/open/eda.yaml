extends: ../n2c2/eda.yaml
job: ../../li2021_open.yaml
