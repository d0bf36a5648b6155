# The service, reached inside Kubernetes at clinsts-serve-svc:8000. Needs KubeRay 1.6 or later. See docs/cluster.md.
# Replace <registry> and the model's path, then run: kubectl apply -f deploy/kuberay/rayservice.yaml
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: clinsts
spec:
  serveConfigV2: |
    proxy_location: EveryNode  # that has a replica; KubeRay sends requests only to pods with a proxy
    http_options:
      host: 0.0.0.0
      port: 8000
    logging_config:
      enable_access_log: false
    applications:
      - name: clinsts
        route_prefix: /
        import_path: clinsts.cluster.serve.application:build
        args:
          device: cpu  # for cuda, give the workers that image and a nvidia.com/gpu limit
          model: /bundles/2025-06  # change it and apply again to roll out another; remove it for the default scorer
        deployments:
          - name: Models
            autoscaling_config:
              min_replicas: 2
              max_replicas: 12
              target_ongoing_requests: 2
              upscale_delay_s: 3
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions: {mode: token}  # for Ray's own ports; the service's clients use the token below
    enableInTreeAutoscaling: true
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}
      template:
        spec:
          securityContext: &unprivileged
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          volumes: &bundles
            - name: bundles
              persistentVolumeClaim: {claimName: clinsts-bundles, readOnly: true}
          containers:
            - name: ray-head
              image: <registry>/clinsts:cpu
              env: &token
                - name: CLINSTS_TOKEN
                  valueFrom:
                    secretKeyRef: {name: clinsts-token, key: token}
              volumeMounts: &mounts
                - {name: bundles, mountPath: /bundles, readOnly: true}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
              resources:
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: models
        replicas: 1
        minReplicas: 1
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            securityContext: *unprivileged
            volumes: *bundles
            containers:
              - name: ray-worker
                image: <registry>/clinsts:cpu
                env: *token
                volumeMounts: *mounts
                resources:
                  limits: {cpu: "4", memory: 16Gi}
