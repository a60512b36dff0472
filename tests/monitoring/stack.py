"""The shipped configs on real servers, moved to loopback and given short timers."""

import json
import re
import socket
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import urlopen

import yaml
from flask import Flask, request

from classifier.monitoring.web import serve
from tests.monitoring.programs import program
from tests.support.paths import ROOT
from tests.support.servers import free_port, wait_for

DEPLOY = ROOT / "deploy"


def answers(url):
    try:
        with urlopen(url, timeout=10):
            return True
    except OSError:
        return False


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, log, is_up, env=None):
    with open(log, "w") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=env)
    try:
        wait_for(lambda: process.poll() is not None or is_up(), f"{command[0]} to start; see {log}")
        assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()


@contextmanager
def alertmanager(folder):
    """Gives its address and the list of notifications that its receivers have sent."""
    notifications = []
    webhook = Flask(__name__)

    @webhook.post("/")
    def receive():
        notifications.append(request.get_json())
        return ""

    with serve(webhook, "127.0.0.1", 0, setting="the webhook's port") as listener:
        config = yaml.safe_load((DEPLOY / "alertmanager.yaml").read_text())
        config["route"] |= {"group_wait": "1s", "group_interval": "1s"}
        for route in config["route"]["routes"]:
            if route.pop("group_wait", None) == "5m":
                route["group_wait"] = "2s"  # Two evaluations, which take a second each here.
        for receiver in config["receivers"]:
            if receiver["name"] in ("page", "ticket"):
                receiver["webhook_configs"] = [{"url": listener.url}]
        (folder / "alertmanager.yaml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{free_port()}"
        command = [
            program("prometheus-alertmanager", "alertmanager"),
            f"--config.file={folder / 'alertmanager.yaml'}",
            f"--storage.path={folder / 'alertmanager'}",
            f"--web.listen-address={address}",
            "--cluster.listen-address=",
        ]
        with running(command, folder / "alertmanager.log", lambda: answers(f"http://{address}/-/ready")):
            yield address, notifications


@contextmanager
def prometheus(folder, rules, targets, alertmanager_address, scrape_interval="1s"):
    """Gives a function that calls its API."""
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yaml").read_text())
    config["global"]["scrape_interval"] = scrape_interval
    config["alerting"]["alertmanagers"][0]["static_configs"][0]["targets"] = [alertmanager_address]
    del config["scrape_configs"][0]["dns_sd_configs"]
    config["scrape_configs"][0]["static_configs"] = [{"targets": targets}]
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
    (folder / config["rule_files"][0]).write_text(rules)
    address = f"127.0.0.1:{free_port()}"
    command = [
        program("prometheus"),
        f"--config.file={folder / 'prometheus.yaml'}",
        f"--storage.tsdb.path={folder / 'prometheus'}",
        f"--web.listen-address={address}",
        "--enable-feature=exemplar-storage",
    ]

    def ask(endpoint, **parameters):
        with urlopen(f"http://{address}/api/v1/{endpoint}?{urlencode(parameters)}", timeout=60) as response:
            return json.load(response)["data"]

    def cpu_seconds():
        with urlopen(f"http://{address}/metrics", timeout=60) as response:
            return float(re.search(r"^process_cpu_seconds_total (.+)", response.read().decode(), re.MULTILINE)[1])

    ask.cpu_seconds = cpu_seconds
    with running(command, folder / "prometheus.log", lambda: answers(f"http://{address}/-/ready")):
        yield ask
