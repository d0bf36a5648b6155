extends: ../n2c2/class_edges.yaml
job: ../../zheng2022_open.yaml
