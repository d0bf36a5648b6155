# A Ray cluster on AWS: a CPU head, and CPU and GPU workers that start on demand. See docs/cluster.md.
# Replace every value in <angle brackets>, then run: ray up cluster.yaml --disable-usage-stats
cluster_name: clinsts
auth_mode: token  # `ray up` copies your ~/.ray/auth_token to the head over SSH, and the head to each worker
max_workers: 16
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1
  use_internal_ips: true
  cache_stopped_nodes: false  # a stopped node would keep its disk, and with it any spilled note text

auth:
  ssh_user: ubuntu

docker:
  container_name: clinsts
  image: <registry>/clinsts:cpu
  run_options: [--ulimit nofile=65536:65536]

initialization_commands:
  - aws ecr get-login-password --region us-east-1 | docker login --username AWS --password-stdin <registry>

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 4}  # of its 8: the rest are for Ray itself and the jobs' drivers
    node_config:
      InstanceType: m7i.2xlarge
      IamInstanceProfile: {Name: <head-profile>}
      <<: &machine
        ImageId: <ami>
        NetworkInterfaces:
          - DeviceIndex: 0
            SubnetId: <private-subnet>
            Groups: [<security-group>]  # without one, Ray makes a group that opens SSH to the world
            AssociatePublicIpAddress: false
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - DeviceName: /dev/sda1
            Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}
  cpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 32}
    node_config:
      InstanceType: m7i.8xlarge
      IamInstanceProfile: {Name: <worker-profile>}
      <<: *machine
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 8, GPU: 1}
    docker:
      worker_image: <registry>/clinsts:cuda
      worker_run_options: [--gpus all]
    node_config:
      InstanceType: g6.2xlarge
      IamInstanceProfile: {Name: <worker-profile>}
      <<: *machine

# The image has all that is needed. Left out, these would default to installing packages from the internet.
setup_commands: []
head_setup_commands: []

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
