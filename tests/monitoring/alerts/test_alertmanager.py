"""The shipped routing on a real Alertmanager, fed the labels that the generated rules give."""

import json
from urllib.request import Request, urlopen

import pytest

from tests.monitoring.promtool import alerts_for
from tests.monitoring.samples import bucket
from tests.monitoring.stack import alertmanager
from tests.support.servers import wait_for

pytestmark = pytest.mark.server

BUCKETS = [bucket("provider_error", ceiling=0.1)]
RULES = {rule["alert"]: rule for rule in alerts_for(BUCKETS)}


def alert(name, **labels):
    return {"labels": {"alertname": name, "environment": "prod"} | RULES[name]["labels"] | labels}


@pytest.fixture
def notify(tmp_path):
    """Sends alerts, and gives the receiver and alerts of each notification that they cause."""
    with alertmanager(tmp_path) as (address, notifications):

        def post(alerts):
            headers = {"Content-Type": "application/json"}
            urlopen(Request(f"http://{address}/api/v2/alerts", json.dumps(alerts).encode(), headers)).close()

        def send(*alerts):
            notifications.clear()
            post(alerts)
            # Two later notifications in a row show that whatever these alerts would cause has come.
            for marker in (f"marker {len(alerts)} a", f"marker {len(alerts)} b"):
                post([alert("ClassifierDeadLetters", environment=marker)])
                wait_for(lambda marker=marker: marker in json.dumps(notifications), "the marker")
            caused = [sent for sent in notifications if sent["groupLabels"]["environment"] == "prod"]
            return sorted(
                (sent["receiver"], [each["labels"]["alertname"] for each in sent["alerts"]]) for sent in caused
            )

        yield send


def test_one_outage_over_thirty_agents_is_one_page(notify):
    kinds = [
        ("AgentBucketRising", "provider_error"),
        ("AgentBucketRising", "no_answer"),
        ("AgentBucketOverCeiling", "a"),
    ]
    outage = [alert(name, bucket=b, service_name=f"s{n}", agent=f"a{n}") for n in range(30) for name, b in kinds]
    assert [(receiver, len(names)) for receiver, names in notify(*outage)] == [("page", 90)]


def test_an_outage_holds_back_its_own_agents_other_alerts_but_not_a_teams_nor_what_must_never_happen(notify):
    folded = ("AgentBucketRising", "AgentBucketBlind", "AgentToolFailing", "AgentFailingFeedbackRising")
    alerts = [alert(name, agent="a") for name in ("AgentFailing", *folded)]
    alerts += [alert("AgentBucketRising", agent="a", route="ticket"), alert("AgentToolFailing", agent="b")]
    alerts.append(alert("AgentBucketRising", agent="a", team="privacy"))
    alerts.append(alert("AgentBucketOverCeiling", agent="a", route="ticket", ceiling="0"))
    assert notify(*alerts) == [
        ("page", ["AgentBucketRising"]),
        ("page", ["AgentFailing"]),
        ("ticket", ["AgentBucketOverCeiling"]),
        ("ticket", ["AgentToolFailing"]),
    ]


def test_a_rise_waits_for_the_worker_to_catch_up(notify):
    catching_up = alert("ClassifierCatchingUp")
    assert notify(catching_up, alert("AgentBucketRising")) == []
    assert notify(catching_up | {"endsAt": "2000-01-01T00:00:00Z"}) == [("page", ["AgentBucketRising"])]


def test_an_agent_that_went_blind_gets_no_ticket_besides_and_one_that_always_was_gets_no_page(notify):
    alerts = [alert("AgentBucketBlind", agent="a"), *(alert("AgentBucketUnmeasured", agent=name) for name in "ab")]
    assert notify(*alerts) == [("page", ["AgentBucketBlind"]), ("ticket", ["AgentBucketUnmeasured"])]
