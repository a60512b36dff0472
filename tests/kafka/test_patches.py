"""kafka-python is changed only when our own programs connect, and its internals are used in one file."""

import subprocess
import sys

import pytest

from tests.support.paths import ROOT
from tests.support.topics import create_topic

WATCH = """
import inspect, pkgutil, sys, kafka

def definitions():
    modules = [module for name, module in list(sys.modules.items()) if name.split(".")[0] == "kafka"]
    owners = [*modules, *(value for module in modules for value in vars(module).values() if inspect.isclass(value))]
    owners += [value for owner in owners[len(modules):] for value in vars(owner).values() if inspect.isclass(value)]
    ours = [owner for owner in owners if getattr(owner, "__module__", "kafka").startswith("kafka")]
    return [(owner, name, value) for owner in ours for name, value in vars(owner).items() if callable(value)]

def changed():
    return sorted({name for owner, name, value in before if vars(owner)[name] is not value})

before, defaults = definitions(), dict(kafka.KafkaProducer.DEFAULT_CONFIG)
"""


def run_watched(code, *arguments):
    subprocess.run([sys.executable, "-c", WATCH + code, *arguments], check=True, timeout=200, cwd=ROOT)


def test_importing_changes_nothing_and_applying_changes_four_methods():
    run_watched("""
import classifier.exporter, classifier.kafka.clients, classifier.worker.loop
assert changed() == []
classifier.kafka.patches.apply_patches()
patched = ["_sock_recv", "beginning_or_end_offset", "read", "write"]
assert changed() == patched, changed()
""")


@pytest.mark.server
def test_an_agent_that_exports_keeps_its_own_client_unchanged(broker, admin, name):
    code = """
from tests.support.sdk import SUCCESS, exporting, finished_spans
with exporting(*sys.argv[1:]) as exporter:
    assert exporter.export(finished_spans()) is SUCCESS
assert changed() == [] and kafka.KafkaProducer.DEFAULT_CONFIG == defaults
"""
    run_watched(code, broker.bootstrap_servers, create_topic(admin, name))
