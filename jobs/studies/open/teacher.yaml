extends: ../n2c2/teacher.yaml
job: ../../li2021_open.yaml
