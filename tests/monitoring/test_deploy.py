"""The deployment files, as far as they can be checked with no Docker engine and no cluster."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
import typer
import yaml

from classifier import __version__
from classifier.broker import IMAGE
from classifier.cli import build_app
from classifier.cli.run import SHUTDOWN_SECONDS
from classifier.commands.serve import PORT
from classifier.config.settings.load import load_settings
from tests.monitoring.programs import succeeds
from tests.monitoring.stack import DEPLOY
from tests.support.paths import ROOT

DOCKERFILE = [
    line.split(maxsplit=1)
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", "").splitlines()
    if line and not line.startswith("#")
]


def accepted_by_the_command(arguments):
    command = typer.main.get_command(build_app((arguments[0],))).commands[arguments[0]]
    return command.make_context(arguments[0], list(arguments[1:])).params


@pytest.fixture(scope="module")
def services():
    return json.loads(succeeds("docker-compose", "-f", DEPLOY / "compose.yaml", "config", "--format", "json"))[
        "services"
    ]


@pytest.fixture(scope="module")
def resources():
    built = yaml.safe_load_all(succeeds("kubectl", "kustomize", DEPLOY / "kubernetes"))
    return {"page " * each["metadata"]["name"].endswith("-page") + each["kind"]: each for each in built}


def test_the_image_is_built_in_stages_and_does_not_run_as_root():
    assert [verb for verb, _ in DOCKERFILE].count("FROM") == 2
    assert int(dict(DOCKERFILE)["USER"].split(":")[0]) > 0


@pytest.mark.full
def test_the_dockerfiles_install_steps_give_a_working_command(tmp_path):
    stage = DOCKERFILE[1 : [verb for verb, _ in DOCKERFILE].index("FROM", 1)]
    let_in = re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    source, venv = tmp_path / "src", tmp_path / "venv"
    source.mkdir()
    for verb, rest in stage:
        if verb == "COPY":
            *names, target = rest.split()
            assert set(names) <= set(let_in)
            for name in names:
                copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
                copy(ROOT / name, source / target)
        elif verb == "RUN":
            step = re.sub("^python", shlex.quote(sys.executable), rest).replace("/opt/venv", shlex.quote(str(venv)))
            quicker = {**os.environ, "PIP_COMPILE": "false"}
            done = subprocess.run(step, shell=True, cwd=source, env=quicker, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
    shutil.rmtree(source)
    command = venv / "bin" / json.loads(dict(DOCKERFILE)["ENTRYPOINT"])[0]
    assert succeeds(command, "generate", "dashboard", cwd=tmp_path) == (DEPLOY / "grafana/dashboard.json").read_text()
    assert next(venv.glob("lib/*/site-packages/classifier/monitoring/web/templates/page.css"), None)


@pytest.mark.server
class TestCompose:
    def test_ports_are_published_on_loopback_only(self, services):
        assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}

    def test_every_mounted_file_exists(self, services):
        mounts = [volume for each in services.values() for volume in each.get("volumes", ())]
        assert {Path(mount["source"]).exists() for mount in mounts if mount["type"] == "bind"} == {True}

    def test_the_product_accepts_its_settings_and_arguments(self, services):
        settings = load_settings(environment=services["worker"]["environment"])
        assert (
            f"INTERNAL://{settings.kafka.bootstrap_servers},"
            in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
        )
        assert settings.kafka.input_topic in services["input-topic"]["command"]
        assert accepted_by_the_command(services["agents"]["command"])["send_to"]

    def test_the_page_reads_the_workers_broker_and_is_published_where_it_listens(self, services):
        page, worker = (load_settings(environment=services[name]["environment"]) for name in ("page", "worker"))
        assert accepted_by_the_command(services["page"]["command"])["sources"] == ["kafka:"]
        assert (page.kafka, page.http.port) == (worker.kafka, PORT)
        assert [(port["target"], int(port["published"])) for port in services["page"]["ports"]] == [(PORT, PORT)]

    def test_the_versions_are_those_that_the_tests_run(self, services):
        assert services["kafka"]["image"] == services["input-topic"]["image"] == IMAGE
        version = services["collector"]["image"].split(":")[1]
        assert f"/otelcol v{version}\n" in (ROOT / "tests/support/otelcol/go.mod").read_text()

    def test_promtool_and_amtool_accept_their_configs(self):
        assert "rules found" in succeeds(
            "promtool", "check", "config", "--lint-fatal", DEPLOY / "prometheus/prometheus.yaml"
        )
        assert "SUCCESS" in succeeds("amtool", "check-config", DEPLOY / "alertmanager.yaml")


@pytest.mark.server
class TestKubernetes:
    @pytest.mark.parametrize(
        "kind", ["ConfigMap", "Deployment", "PodDisruptionBudget", "Service", "page Deployment", "page Service"]
    )
    def test_the_resource_fits_its_schema(self, resources, kind):
        kubernetes_validate.validate(resources[kind], "1.31", strict=True)

    def test_the_pod_finds_its_settings_and_secrets(self, resources):
        pod = resources["Deployment"]["spec"]["template"]["spec"]
        (worker,) = pod["containers"]
        volumes = {volume["name"]: volume for volume in pod["volumes"]}
        mounted = {Path(mount["mountPath"]): volumes[mount["name"]] for mount in worker["volumeMounts"]}
        config = Path(worker["env"][0]["value"])
        assert mounted[config.parent]["configMap"]["name"] == resources["ConfigMap"]["metadata"]["name"]
        assert config.name in resources["ConfigMap"]["data"]

        settings = load_settings(DEPLOY / "kubernetes/worker" / config.name, environment={})
        assert "secret" in mounted[settings.kafka.sasl_password_file.parent]
        assert worker["ports"][0]["containerPort"] == settings.http.port
        assert worker["image"] == f"trace-classifier:{__version__}"
        assert pod["terminationGracePeriodSeconds"] > SHUTDOWN_SECONDS

    def test_the_page_has_the_workers_settings_and_is_not_taken_for_a_worker(self, resources):
        pod, worker = (resources[kind]["spec"]["template"] for kind in ("page Deployment", "Deployment"))
        (page,), service = pod["spec"]["containers"], resources["page Service"]["spec"]
        assert pod["spec"]["volumes"] == worker["spec"]["volumes"][:2]
        assert page["image"] == worker["spec"]["containers"][0]["image"]
        assert accepted_by_the_command(page["args"])["port"] == page["ports"][0]["containerPort"] == PORT
        assert service["selector"] == pod["metadata"]["labels"] != worker["metadata"]["labels"]
        assert service["ports"][0]["name"] != resources["ServiceMonitor"]["spec"]["endpoints"][0]["port"]

    def test_the_monitor_and_the_scaler_point_at_the_worker(self, resources):
        service, monitor, scaler = resources["Service"], resources["ServiceMonitor"], resources["ScaledObject"]
        assert monitor["spec"]["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        assert monitor["spec"]["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
        assert scaler["spec"]["scaleTargetRef"]["name"] == resources["Deployment"]["metadata"]["name"]
        lag = f'classifier_lag_messages{{job="{service["metadata"]["name"]}"}}'
        assert lag in scaler["spec"]["triggers"][0]["metadata"]["query"]
