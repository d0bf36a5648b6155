extends: ../n2c2/search.yaml
job: ../../open_data.yaml
set:
  backbone.model: sentence-transformers/all-MiniLM-L6-v2
  teacher.learning_rate: 5.0e-5  # the teacher of the other studies
  compute.cpus_per_worker: 1
