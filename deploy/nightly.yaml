# The nightly update, in one pod. See docs/updating.md.
# Replace <registry>, the addresses and the query, then run: kubectl apply -f deploy/nightly.yaml
apiVersion: batch/v1
kind: CronJob
metadata:
  name: clinsts-update
spec:
  schedule: "30 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid  # an object store has no locks
  jobTemplate:
    spec:
      backoffLimit: 3  # the same command finishes an update that was cut off
      podReplacementPolicy: Failed  # not while the last attempt is still ending
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: update
              image: <registry>/clinsts:cpu
              command:
                - clinsts
                - update
                - s3://hospital/runs/dedup
                - postgresql://clinsts@warehouse/cdm
                # A week, so that a missed night is made up for. A note that is given again changes nothing.
                - --query=SELECT * FROM note_feed WHERE loaded_at > now() - interval '7 days'
                - --erase-patients=s3://hospital/requests/erase.txt
                - --merge-patients=s3://hospital/requests/merge.txt
                - --keep-changes=90
              envFrom:
                - secretRef: {name: clinsts-storage}
                - secretRef: {name: clinsts-warehouse}  # PGPASSWORD
              resources:
                limits: {cpu: "4", memory: 16Gi}
