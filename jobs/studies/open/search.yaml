extends: ../n2c2/search.yaml
job: ../../open_data.yaml
set:
  backbone.model: sentence-transformers/all-MiniLM-L6-v2
