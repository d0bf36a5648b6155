"""Runs a Ray node until standard input closes: the head, or a worker of the head whose address is given.

`ray start` adds no node to a Ray that is bound to loopback, so this starts one as Ray's own test clusters do.
"""

import sys

from ray._common.utils import get_default_ray_temp_dir
from ray._private.node import Node
from ray._private.parameter import RayParams
from ray._private.utils import write_ray_address

head_address = sys.argv[1] if len(sys.argv) > 1 else None
settings = RayParams(
    gcs_address=head_address,
    num_cpus=1,
    num_gpus=0,
    object_store_memory=300_000_000,
    temp_dir=get_default_ray_temp_dir(),
    include_dashboard=head_address is None,
    dashboard_host="127.0.0.1",
    dashboard_port=0,
    dashboard_agent_listen_port=0,
    node_manager_port=0,
    min_worker_port=0,
    max_worker_port=0,
)
node = Node(settings, head=head_address is None)
write_ray_address(node.gcs_address)  # how a job finds this cluster, should the machine run another too
print("started", node.node_id, node.gcs_address, node.webui_url, flush=True)
sys.stdin.read()
