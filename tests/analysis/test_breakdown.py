"""`breakdown` and `runs`: from an alert's labels to the runs that show its cause."""

import shlex

import pytest

from classifier.tally.names import label_value
from tests.analysis.incidents import CAUSES, SCENARIOS, at, broken_down, names, rates, traffic
from tests.analysis.making import HIDDEN, failing, record, runs, save

ALERT = [
    "--bucket",
    "tool_loop",
    "--where",
    "service_name=support",
    "--where",
    "agent=helper",
    "--where",
    "environment=",
]


@pytest.fixture(scope="module")
def incident(tmp_path_factory):
    return save(tmp_path_factory.mktemp("incident") / "records.jsonl", traffic(1, stuck=0.8))


def test_the_tool_and_the_tenant_are_found_and_not_the_canary_that_compare_blames(cli, incident):
    comparison = cli("compare", incident, "--by", "version", "--format", "json").json()
    assert comparison["buckets"][0]["finding"] == "worse"
    assert "different hours" in comparison["warnings"][0]

    found = cli("breakdown", incident, *ALERT, "--format", "json").json()
    assert {(row["dimension"], row["value"]) for row in found["findings"]} == CAUSES
    assert found["findings"][0]["value"] == "acme"
    assert [(row["value"], row["reason"]) for row in found["set_aside"]] == [("1.8", "same_hours")]
    assert at(4)[:19] <= found["began"]["time"] < at(4.25)


def test_the_command_that_it_ends_with_lists_the_incidents_runs(cli, incident, monkeypatch):
    monkeypatch.setenv("CLASSIFIER_HTTP__TRACE_URL", "https://traces.example/{trace_id}?span={span_id}")
    command = shlex.split(cli("breakdown", incident, *ALERT).out.partition("List the runs: trace-classifier ")[2])
    listed = cli(*command, "--limit", "3", "--format", "json").json()
    assert (listed["matched"], len(listed["runs"])) == (30, 3)
    assert [run["started_at"] for run in listed["runs"]] == sorted(
        (run["started_at"] for run in listed["runs"]), reverse=True
    )
    for run in listed["runs"]:
        assert (run["attributes"]["tenant"], run["evidence"][0]["tool"]) == ("acme", "lookup_order")
        assert run["link"] == f"https://traces.example/{run['trace_id']}?span=53995c3f42cd8ad8"
        assert run["link"] in cli(*command).out


def test_an_incident_of_minutes_and_records_with_no_tools_give_the_same_cause():
    records = traffic(2, hours=0.1, stuck=0.8)
    for each in records:
        del each["tools"]
    assert names(broken_down(records).findings) == CAUSES


def test_a_canary_that_is_to_blame_is_blamed():
    records = traffic(3)
    for each in [each for each in records if each["labels"]["version"] == "1.8"][::4]:
        each["buckets"]["tool_loop"] = {"value": True}
    assert broken_down(records).findings[0].value == "1.8"


def test_a_version_that_replaced_the_other_outright_is_not_cleared():
    result = broken_down(traffic(3, late_rate=0.2, rollout=lambda moment: moment >= 2 / 3))
    assert (result.findings, [(row.value, row.reason) for row in result.set_aside]) == (
        [],
        [("1.8", "no_shared_hours")],
    )


def test_a_value_that_only_goes_with_the_cause_is_set_aside():
    records = traffic(4, stuck=0.9)
    for number, each in enumerate(records):
        acme = each["attributes"]["tenant"] == "acme"
        each["attributes"] |= {"region": "eu" if acme or number % 6 == 0 else "us", "account": 7 if acme else None}
    result = broken_down(records)
    assert [(row.value, row.reason) for row in result.set_aside if row.dimension == "region"] == [("eu", "explained")]
    assert {row.dimension: row.same_runs_as for row in result.findings if not row.in_evidence} == {
        "account": None,
        "tenant": "account=7",
    }


@pytest.mark.parametrize(("failing_tools", "named"), [("abcd", ""), ("ab", "ab"), ("a", "a")])
def test_a_harmless_tool_that_every_run_calls_does_not_make_the_others_stand_out(failing_tools, named):
    use = {"calls": 1, "failures": 0, "unknown": 0, "error_types": {}}
    records = []
    for number in range(2000):
        tool = "abcd"[number % 4]
        fired = tool in failing_tools and number % 5 == 0
        records.append(record({"tool_loop": fired}, started_at=at(number / 400), tools={"log_in": use, tool: use}))
        records[-1]["buckets"]["tool_loop"]["evidence"] = [{"tool": tool}] * fired
    assert sorted(row.value for row in broken_down(records).findings) == list(named)


def test_an_episode_that_is_over_is_dated():
    records = [record({"tool_loop": 100 <= n < 160 and n % 2 == 0}, started_at=at(n / 100)) for n in range(900)]
    result = broken_down(records)
    assert (result.began.time, result.ended.time) == ("2026-03-02T09:00:00Z", "2026-03-02T09:35:24Z")


@pytest.mark.slow
def test_the_false_discovery_rate_is_at_most_one_in_twenty(sample):
    for scenario in sample(SCENARIOS, 2):
        assert rates(SCENARIOS[scenario], 25, runs=600)[0] <= 0.05, scenario


def test_without_periods_the_canary_would_be_blamed(monkeypatch):
    monkeypatch.setattr("classifier.analysis.breakdown.observations.Periods.ends", lambda *_: False)
    assert ("version", "1.8") in names(broken_down(traffic(1, late_rate=0.15)).findings)


@pytest.mark.parametrize(
    ("records", "words"),
    [
        (traffic(5, runs=400), "Nothing stands out"),
        (failing(5, 50), "The records hold no times"),
        (failing(5, 5), "Nothing stands out"),
        (failing(0, 50), "nothing to break down"),
        (runs((5, {"tool_loop": HIDDEN})), "Cure: Turn content capture on"),
        ([], "No records"),
    ],
)
def test_it_says_when_there_is_nothing_to_find(cli, tmp_path, records, words):
    arguments = "breakdown", save(tmp_path / "r", records), "--bucket", "tool_loop"
    assert words in cli(*arguments).out
    assert cli(*arguments, "--format", "json").json()["findings"] == []


@pytest.mark.parametrize("command", ["runs", "breakdown"])
def test_a_misspelt_bucket_is_refused(cli, tmp_path, command):
    done = cli(command, save(tmp_path / "r", failing(1, 2)), "--bucket", "tool_lop")
    assert (done.code, "did you mean 'tool_loop'" in done.err) == (2, True)


def test_labels_are_understood_as_the_metrics_spell_them(cli, tmp_path):
    long = "a-very-long-name-" * 30
    path = save(
        tmp_path / "r", [record({"tool_loop": True}, labels={"agent": name}) for name in (long, long + "x", None)]
    )
    for value, expected in ((label_value(long), 1), ("", 1), ("__overflow__", 3)):
        assert cli("runs", path, "--where", f"agent={value}", "--format", "json").json()["matched"] == expected


def test_a_time_range_selects_among_a_files_runs(cli, incident):
    assert cli("runs", incident, "--since", at(1), "--until", at(2), "--format", "json").json()["matched"] == 250


def test_tools_error_types_and_primary_buckets_select_and_split(cli, tmp_path):
    loop = {"value": True, "evidence": [{"tool": "a", "error_type": None}]}
    tools = {"a": {"calls": 3}, "b": {"calls": 1, "error_types": {"timeout": 1}}}
    replayed = record({"tool_loop": True})
    records = [record({"tool_loop": loop}, tools=tools, primary_bucket="tool_loop"), replayed]
    records += [
        record({"tool_loop": False}, tools={"b": {"calls": 1}}),
        record({"tool_loop": False}, id=replayed["id"]),
    ]
    path = save(tmp_path / "r", records)

    def sizes(label):
        report = cli("report", path, "--by", label, "--format", "json").json()
        assert report["runs"] == 3
        return {group["labels"][label]: group["runs"] for group in report["groups"]}

    assert sizes("tool") == {"a": 1, "b": 2, None: 1}
    assert sizes("error_type") == {"timeout": 1, None: 2}
    assert sizes("primary_bucket") == {"tool_loop": 1, None: 2}
    for tool, expected in (("a", 1), ("b", 0)):
        listed = cli("runs", path, "--bucket", "tool_loop", "--where", f"tool={tool}", "--format", "json").json()
        assert listed["matched"] == expected
    save(path, [record({"tool_loop": False}, tools=tools, attributes={"tool": "mine"}) for _ in range(3)])
    assert sizes("tool") == {"mine": 3}


def test_the_sub_agent_that_the_evidence_blames_is_named_and_selects_its_runs(cli, tmp_path):
    def team(culprit, *workers):
        evidence = [{"agent": culprit, "detail": "gave up"}, {"agent": "lead", "detail": "built on it"}]
        fired = {"value": True, "measurement_status": "observed", "evidence": evidence}
        agents = {name: {"turns": 1} for name in ("lead", *workers)}
        return record({"tool_loop": fired if culprit else False}, agents=agents)

    kinds = [(30, "billing", "billing", "orders"), (2, "orders", "billing", "orders"), (100, None, "billing", "orders")]
    records = [team(*kind) for times, *kind in [*kinds, (50, None, "orders")] for _ in range(times)]
    records.append(record({"tool_loop": False}, labels={"agent": "alone"}, agents={"alone": {"turns": 1}}))
    path = save(tmp_path / "records.jsonl", records)
    found = cli("breakdown", path, "--bucket", "tool_loop", "--format", "json").json()
    assert [(row["dimension"], row["value"], row["failures"]) for row in found["findings"]] == [
        ("sub_agent", "billing", 30)
    ]
    for name, matched in (("billing", 30), ("orders", 2), ("lead", 0)):
        listed = cli("runs", path, "--bucket", "tool_loop", "--where", f"sub_agent={name}", "--format", "json")
        assert listed.json()["matched"] == matched
    groups = cli("report", path, "--by", "sub_agent", "--format", "json").json()["groups"]
    sizes = {group["labels"]["sub_agent"]: group["runs"] for group in groups}
    assert sizes == {"billing": 132, "lead": 182, "orders": 182, None: 1}
