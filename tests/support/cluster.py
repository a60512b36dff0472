"""Three Kafka nodes on loopback, each a broker and a controller, with small heaps."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from classifier.broker.jar_broker import LOOPBACK, free_port
from tests.support.node import Node
from tests.support.servers import wait_for

NODES = (1, 2, 3)
REPLICATED = {
    "default.replication.factor": 3,
    "min.insync.replicas": 2,
    "offsets.topic.replication.factor": 3,
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    "transaction.state.log.num.partitions": 3,
    "replica.lag.time.max.ms": 10_000,
    "auto.create.topics.enable": "false",
}


class Cluster(ExitStack):
    """`nodes` has each Node by its id. Any one of them may be away."""

    def __init__(self, properties=None):
        super().__init__()
        controllers = {number: f"{LOOPBACK}:{free_port()}" for number in NODES}
        shared = {
            **REPLICATED,
            "controller.quorum.voters": ",".join(f"{number}@{address}" for number, address in controllers.items()),
            **(properties or {}),
        }
        self.nodes = {}
        for number, controller in controllers.items():
            port = free_port()
            own = {"node.id": number, "listeners": f"PLAINTEXT://{LOOPBACK}:{port},CONTROLLER://{controller}"}
            self.nodes[number] = node = Node(shared | own, port=port)
            node.format_arguments = self.nodes[NODES[0]].format_arguments  # which name the cluster
            node.java.append("-Xmx384m")
        self.bootstrap_servers = ",".join(node.bootstrap_servers for node in self.nodes.values())

    def __enter__(self):
        try:
            with ThreadPoolExecutor(len(NODES)) as pool:  # None finishes starting without a second.
                list(pool.map(self.enter_context, self.nodes.values()))
            self.until_whole()
        except BaseException:
            self.close()
            raise
        return self

    @contextmanager
    def killed(self, number):
        self.nodes[number].kill()
        try:
            yield
        finally:
            self.nodes[number].start()
            self.until_whole()

    @contextmanager
    def frozen(self, number):
        """The node's ports still accept connections, and nothing answers on them."""
        os.kill(self.nodes[number].pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self.nodes[number].pid, signal.SIGCONT)
            self.until_whole()

    def until_whole(self):
        """Wait until all three serve and every replica has caught up, so that another may go."""

        def whole():
            with suppress(KafkaError), closing(KafkaAdminClient(bootstrap_servers=self.bootstrap_servers)) as admin:
                partitions = [each for topic in admin.describe_topics() for each in topic["partitions"]]
                in_sync = all(
                    each["leader_id"] > 0 and len(each["isr_nodes"]) == len(each["replica_nodes"])
                    for each in partitions
                )
                return in_sync and len(admin.describe_cluster()["brokers"]) == len(NODES)

        wait_for(whole, "the cluster to be whole", 240, 0.5)
