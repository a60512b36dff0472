"""Checking a cluster and its input before a worker runs there. Nothing is written, joined or committed."""

import time
from collections.abc import Iterator
from contextlib import closing

from kafka.errors import KafkaError

from classifier.commands.doctor import checks
from classifier.commands.doctor.checks import CheckGroup, CheckResult, Cluster, finding
from classifier.commands.doctor.input_checks import check_agent, check_sample
from classifier.commands.doctor.sample import Sample, read_tail
from classifier.kafka.clients import NotAdmitted, Unreachable, describe, make_admin
from classifier.model.prose import plural
from classifier.pipeline import Pipeline

MAX_AGENTS = 50
_Findings = Iterator[CheckGroup | CheckResult]


def examine(pipeline: Pipeline, sample_size: int) -> _Findings:
    """Findings, as they are made. Raises UsageError for settings that no cluster could make right."""
    settings = pipeline.settings
    timeout_ms = int(settings.kafka.connect_timeout_seconds * 1000)
    yield CheckGroup("Cluster")
    try:
        with closing(make_admin(settings.kafka, request_timeout_ms=timeout_ms)) as admin:
            cluster = Cluster(admin)
            yield from cluster.check_brokers(settings.kafka.bootstrap_servers)
            if cluster.silent:
                return
            source = cluster.topic(settings.kafka.input_topic)
            yield from checks.check_input(source, settings)
            yield from (ours := list(checks.check_our_topics(cluster, source, settings)))
            yield from checks.check_identity(cluster, source, settings)
        can_forward = all(checks.REPARTITION_LACKING not in each.text for each in ours)
        if source.partitions and not source.leaderless and not source.lacks(["Read"]):
            yield from _examine_input(pipeline, source.partitions, sample_size, can_forward=can_forward)
    except (Unreachable, NotAdmitted) as error:
        yield finding("unreachable", error=error)
    except KafkaError as error:
        yield finding("checks_stopped", cause=describe(error))


def _examine_input(pipeline: Pipeline, partitions: int, size: int, can_forward: bool) -> _Findings:
    yield CheckGroup("Input")
    sample, now = Sample(pipeline), time.time()
    sample.read(read_tail(pipeline.settings.kafka, size), now)
    yield from check_sample(sample, partitions, pipeline.settings, now, can_forward=can_forward)
    busiest = sorted(sample.agents.items(), key=lambda item: (-len(item[1].records), item[0]))
    for (service, name, stack), agent in busiest[:MAX_AGENTS]:
        about = f"{plural(len(agent.records), 'run')}, {stack}"
        yield CheckGroup(f"{service or '(no service)'} / {name or '(unnamed agent)'}", about)
        yield from check_agent(agent)
    if len(busiest) > MAX_AGENTS:
        yield CheckGroup(plural(len(busiest) - MAX_AGENTS, "more agent"), "runs.include_services picks which are shown")
