# The service on a running Ray cluster, as docs/serving.md describes:
#   serve deploy deploy/serve.yaml
# Every node needs clinsts installed, and the bearer token in CLINSTS_TOKEN when Ray starts there.
proxy_location: HeadOnly

http_options:
  host: 127.0.0.1  # 0.0.0.0 for other machines, behind something that adds TLS
  port: 8000

logging_config:
  enable_access_log: false

applications:
  - name: clinsts
    route_prefix: /
    import_path: clinsts.cluster.serve.application:build
    # To roll out a new bundle, change `model` and deploy again. Every node must see these paths.
    args:
      device: cpu  # or cuda
      # model: /mnt/clinsts/bundles/2025-06
      # models_dir: /mnt/clinsts/models
      # ontology: /mnt/clinsts/RxNorm_full_prescribe_current.zip
      # word_lists: /mnt/clinsts/word_lists
    deployments:
      - name: Models
        autoscaling_config:
          min_replicas: 1
          max_replicas: 3  # Each takes a CPU. A rollout needs room for one more.
          target_ongoing_requests: 2
          upscale_delay_s: 3
