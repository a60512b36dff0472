"""What each agent's traces can and cannot show."""

from collections import defaultdict
from collections.abc import Iterator

from classifier.analysis.arms.counting import count
from classifier.analysis.render.phrases import percent
from classifier.analysis.report.distribution import BucketRate, describe
from classifier.commands.doctor.findings import CheckResult
from classifier.commands.doctor.sample import AgentSample
from classifier.model.reasons import CURED_BY_CONTENT, REASONS
from classifier.model.record import encode_record
from classifier.tally.entries import decode_entry
from classifier.tally.selection import Selection


def check_agent(agent: AgentSample) -> Iterator[CheckResult]:
    entries = (decode_entry(encode_record(record)) for record in agent.records)
    [arm] = count(entries, Selection(), for_comparing=False).arms.values()
    rows = sorted(describe(arm, {}, {}).buckets, key=lambda row: row.bucket)
    if shown := [row.bucket for row in rows if row.coverage == 1]:
        yield CheckResult("ok", "can show", ", ".join(shown))

    by_reason: defaultdict[str, list[BucketRate]] = defaultdict(list)
    for row in rows:
        for reason in row.unavailable_reasons:
            by_reason[reason].append(row)
    for reason, hidden in sorted(by_reason.items(), key=lambda item: -len(item[1])):
        names = ", ".join(f"{row.bucket} (coverage {percent(row.coverage or 0)})" for row in hidden)
        yield CheckResult("warn", "cannot show", names, _explain(reason, agent))

    if idle := [row.bucket for row in rows if row.coverage is None]:
        yield CheckResult("note", "not applicable", ", ".join(idle))


def _explain(reason: str, agent: AgentSample) -> str:
    if reason not in REASONS:
        return f"{reason}, a reason that the rubric gives."
    meaning, cure = REASONS[reason]
    if reason in CURED_BY_CONTENT:
        return f"{meaning} ({reason}). {cure}: {agent.stack.content_switch}."
    return f"{meaning} ({reason}). {cure}."
