# A Ray cluster on your own machines, each with SSH, rsync and Docker. See docs/cluster.md.
# Replace every value in <angle brackets>, then run: ray up deploy/on_premises.yaml --disable-usage-stats
cluster_name: clinsts
auth_mode: token  # `ray up` copies your ~/.ray/auth_token to the head over SSH, and the head to each worker

provider:
  type: local
  head_ip: <head-address>
  worker_ips: [<first-worker-address>, <second-worker-address>]

auth:
  ssh_user: <user>
  ssh_private_key: <key-file>  # it is copied to the head, so make one for this cluster alone

docker:
  container_name: clinsts
  # One image for all: Ray's autoscaler takes these machines to be of one type. Without GPUs, use cpu and drop --gpus.
  image: <registry>/clinsts:cuda
  worker_run_options: [--gpus all]
  run_options:
    - --ulimit nofile=65536:65536
    # Keep one or both: a mount that every machine has, and a file on each with the object store's settings.
    - --volume /mnt/hospital:/mnt/hospital
    - --env-file /etc/clinsts/storage.env

# With reporting off, Ray still sends one report that says so. The variable keeps it on the machine.
head_start_ray_commands:
  - ray stop
  - >-
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:1/
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
