"""A Ray cluster of two one-CPU nodes. Prints its address; each line read kills the second node."""

import sys

from ray.cluster_utils import Cluster

NODE = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}

cluster = Cluster()
try:
    cluster.add_node(include_dashboard=False, **NODE)
    second = cluster.add_node(**NODE)
    print(f"address {cluster.address}", flush=True)
    for _ in sys.stdin:
        cluster.remove_node(second, allow_graceful=False)
        print("killed", flush=True)
finally:
    cluster.shutdown()
