extends: ../n2c2/unseen_drugs.yaml
job: ../../zheng2022_open.yaml
