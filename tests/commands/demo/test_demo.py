import os
import re
import signal
import subprocess
from urllib.request import urlopen

import pytest

from classifier.broker import ADDRESS_VARIABLE
from tests.support.command import COMMAND, run_command, run_process
from tests.support.local import running_local
from tests.support.servers import free_port, wait_for


def check_findings(text):
    assert "804 records" in text
    incident = text.partition("`breakdown` says where:")[2].partition("2. ")[0]
    named = re.findall(r"^ +(\S+) +\d+ of the", incident, re.M)
    assert sorted(named) == ["error_type=TimeoutError", "tenant=acme", "tool=track_parcel"]
    assert "version=3.1 only looks worse" in incident
    assert re.search(r"pii_poison +1\.0% +100\.0% +\S+ +14\.0% +100\.0%", text)
    assert re.search(r"tool_loop +14\.0% +100\.0% +\S+ +2\.0% +100\.0%", text)
    assert "20.0% before, 20.0% after" in text
    assert "pii_poison (critical) went from 1.0% to 14.0%" in text
    assert re.search(r"No, I said cancel order A7\. +repeated_failure", text)
    assert re.search(r"Get me a human, please\. +handoff_ignored", text)
    assert re.search(r"sale item\? +clean; later, feedback: fail", text)
    assert "passed 42, failed 14 and never saw 4" in text
    assert re.search(r"pii_poison +unavailable +0\.0% +content_not_captured", text)
    assert "0 flagged, 0 clean, 60 inconclusive" in text
    assert re.search(r"sub_agent_failed fired on 12 of 60 runs.*\s+sub_agent=hotels +12 of the 12 failures", text)
    assert "Users thumbed down 18 of 100 runs, and no bucket explains 18 of those" in text


@pytest.mark.server
def test_the_demo_tells_its_story_from_the_output_topic_and_cleans_up(broker, admin, tmp_path):
    before = set(admin.list_topics())
    variables = {ADDRESS_VARIABLE: broker.bootstrap_servers, "CLASSIFIER_HTTP__PORT": "0", "OTEL_SDK_DISABLED": "true"}
    done = run_process("demo", env=variables, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    check_findings(done.stdout)
    topic = re.search(r"read back from the topic (\S+)-records", done.stdout)[1]
    wait_for(lambda: not [name for name in set(admin.list_topics()) - before if topic in name], "the topics to go")
    assert "warning" not in done.stderr
    assert len(set(re.search(r"The page is at (\S+), and the metrics at (\S+)/metrics", done.stderr).groups())) == 2


def test_with_no_broker_it_says_so_and_runs_through_local_until_stopped(tmp_path):
    output, port = tmp_path / "output", free_port()
    variables = {ADDRESS_VARIABLE: f"127.0.0.1:{free_port()}", "CLASSIFIER_HTTP__PORT": str(port)}
    with output.open("w") as file:
        demo = subprocess.Popen(
            [COMMAND, "demo", "--keep-running"], stdout=file, stderr=file, env=os.environ | variables
        )
    try:
        wait_for(lambda: "Still running" in output.read_text() or demo.poll() is not None, "the findings", timeout=240)
        check_findings(output.read_text())
        assert re.search("No broker: nothing answers.*\n.*through `local`", output.read_text())

        def runs():
            with urlopen(f"http://127.0.0.1:{port}/metrics") as response:
                return sum(map(float, re.findall(r"^agent_runs_total\S+ (\S+)", response.read().decode(), re.M)))

        wait_for(lambda: runs() > 804, "more runs")
        hint = re.search(r"trace-classifier (rubric suggest .*)", output.read_text())[1].split()
        assert 'The `result.source` of `get_price` is "cache".' in run_command(*hint, cwd=tmp_path).stdout
        assert run_command("rubric", "check", tmp_path / "suggested.yaml").returncode == 0
        demo.send_signal(signal.SIGINT)
        assert demo.wait(120) == 0
    finally:
        demo.kill()
        demo.wait()


def test_send_to_feeds_any_receiver_until_stopped(tmp_path):
    with running_local(tmp_path, CLASSIFIER_ASSEMBLY__GRACE_SECONDS="0.2") as local:
        sender = subprocess.Popen([COMMAND, "demo", "--send-to", local.endpoint + "/"])
        try:
            wait_for(lambda: len(local.lines()) >= 3, "three records")
            sender.terminate()
            assert sender.wait(120) == 0
        finally:
            sender.kill()
            sender.wait()


@pytest.mark.parametrize("url", ["127.0.0.1:4318", "http://127.0.0.1:port"])
def test_send_to_refuses_what_is_no_url(url):
    done = run_process("demo", "--send-to", url)
    assert (done.returncode, done.stderr.count("\n"), "--send-to takes the URL" in done.stderr) == (2, 1, True)
