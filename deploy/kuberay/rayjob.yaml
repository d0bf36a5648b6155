# One job, on a cluster that exists only for it. Needs KubeRay 1.6 or later. See docs/cluster.md.
# Replace <registry> and the entrypoint, then run: kubectl apply -f deploy/kuberay/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: clinsts-dedup
spec:
  entrypoint: clinsts dedup s3://hospital/notes --out s3://hospital/runs/dedup --device cuda --model-workers 4
  backoffLimit: 2  # the same command resumes, so a lost head costs only the unfinished parts
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token}  # KubeRay makes a Secret, and gives it to every Ray container and the submitter
    enableInTreeAutoscaling: true
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "2", disable-usage-stats: "true"}
      template:
        spec:
          securityContext: &unprivileged
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: ray-head
              image: <registry>/clinsts:cpu
              envFrom: &storage
                - secretRef: {name: clinsts-storage}
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            securityContext: *unprivileged
            containers:
              - name: ray-worker
                image: <registry>/clinsts:cpu
                envFrom: *storage
                resources:
                  limits: {cpu: "16", memory: 64Gi}
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            securityContext: *unprivileged
            containers:
              - name: ray-worker
                image: <registry>/clinsts:cuda
                envFrom: *storage
                resources:
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
