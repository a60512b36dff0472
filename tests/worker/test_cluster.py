"""The installed worker on three brokers, one of which dies or freezes."""

import pytest

from classifier.kafka.keys import partition_for
from tests.support.servers import wait_for
from tests.worker.traces import linked_verdict, message, run_spans, trace_id

pytestmark = [pytest.mark.server, pytest.mark.full]


def send_run(site, number, partition, producer=None):
    trace = trace_id(number)
    site.send(trace, message(*run_spans(trace)), partition=partition, producer=producer).get(60)
    return trace


def recorded(site, count):
    return sorted(record["trace_id"] for record in site.records(count))


def place(site, topic, *replicas):
    """Create a topic with each partition on the brokers given for it. The first of them leads."""
    site.admin.create_topics({topic: {"assignments": dict(enumerate(replicas))}}, wait_for_metadata=True)
    return topic


def test_partitions_that_are_added_under_a_running_worker_are_read(cluster, new_site):
    site = new_site(cluster.bootstrap_servers, 2)
    worker = site.start().until_ready()
    *children, root = run_spans(still_open := trace_id(99))
    site.send(still_open, message(*children), partition=0)
    worker.reaches("classifier_open_traces", 1)
    site.add_partitions(5)
    wait_for(lambda: worker.get("/healthz") and "[0, 1, 2, 3, 4]" in worker.log, "the new assignment")
    with site.new_producer() as producer:
        sent = [send_run(site, number, number, producer) for number in range(5)]
    site.send(still_open, message(root), partition=0)
    worker.reaches("agent_runs_total", 6)
    assert recorded(site, 6) == sorted([*sent, still_open])
    assert all(record["complete"] for record in site.records(6))


def test_partitions_with_no_leader_stop_no_other_and_are_finished_when_it_returns(cluster, new_site):
    site = new_site(cluster.bootstrap_servers)
    # Broker 3 alone has input partition 1, the state of partition 2, and half of the output.
    site.input = place(site, f"{site.input}-placed", [1], [3], [2])
    place(site, site.state, [1], [2], [3])
    place(site, site.output, [1], [3])
    # No hasher puts these keys where they are, and a worker that sees one partition would then repartition.
    quick = {"kafka__client_options": "{transaction_timeout_ms: 6000}", "assembly__trust_keys": "true"}
    first = site.start(**quick).until_ready()
    *children, root = run_spans(held := trace_id(99))
    site.send(held, message(*children), partition=1)
    sent = [send_run(site, 20, 0)]
    first.reaches("agent_runs_total", 1)

    with cluster.killed(3):
        # These close before the broker is missed, so their transaction cannot end until it is back.
        sent += [homeless := send_run(site, 10, 2), *(send_run(site, number, 0) for number in range(5))]
        first.reaches("agent_runs_total", 6, timeout=150)
        wait_for(lambda: "no leader" in first.log, "the warning")
        first.reaches("classifier_delay_seconds", 1)
        assert first.stop() == 0
        sent += [send_run(site, number, 0) for number in range(5, 10)]
        second = site.start(**quick)
        second.reaches("agent_runs_total", 5, timeout=150)
        assert second.get("/readyz")[0] == 200
        # Feedback whose home has no leader waits, and holds up nothing.
        assert partition_for(homeless.encode(), 3) == 2
        site.send(trace_id(98), linked_verdict(trace_id(98), homeless), partition=0)
        sent.append(send_run(site, 30, 0))
        second.reaches("agent_runs_total", 6)

    with site.new_producer() as producer:
        site.send(held, message(root), partition=1, producer=producer)
    second.reaches("agent_runs_total", 8)
    assert recorded(site, 14) == sorted([*sent, held])
    assert [one["run_id"] for one in site.feedback_records(1)] == [f"{homeless}-{1:016x}"]
    assert all(record["complete"] and record["usage"]["model_calls"] == 2 for record in site.records(14))
    assert "Traceback" not in first.log + second.log


def test_a_frozen_broker_stops_neither_a_start_nor_a_running_worker(cluster, new_site):
    site, idle = new_site(cluster.bootstrap_servers, 3), new_site(cluster.bootstrap_servers, 3)
    site.servers = [cluster.nodes[1].bootstrap_servers]  # The test's own clients are the plain ones.
    running = site.start().until_ready()
    with cluster.frozen(3):
        # These start while the cluster still names the frozen broker.
        starting = [idle.start() for _ in range(3)]
        wait_for(lambda: 3 not in site.leaders(site.input), "new leaders")
        with site.new_producer() as producer:
            sent = [send_run(site, number, number % 3, producer) for number in range(6)]
        running.reaches("agent_runs_total", 6, timeout=150)
        for worker in starting:
            worker.until_ready()
    assert recorded(site, 6) == sorted(sent)
