"""What a sample says about the input as a whole, and what each agent's traces can and cannot show."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta

from classifier.analysis.arms import count
from classifier.analysis.render.phrases import percent, reasons
from classifier.analysis.report.distribution import BucketRate, describe
from classifier.commands.doctor.checks import CheckResult, finding
from classifier.commands.doctor.sample import AgentSample, KeyCounts, Sample
from classifier.commands.doctor.sampling import check_sampling
from classifier.config.settings import Settings
from classifier.model.prose import plural
from classifier.model.reasons import CURED_BY_CONTENT, REASONS, SKIPPED
from classifier.model.record import encode_record
from classifier.tally.entries import decode_entry
from classifier.tally.selection import Selection

_MAX_SCOPES, _LONGEST_SCOPE = 10, 128


def check_sample(
    sample: Sample, partitions: int, settings: Settings, now: float, *, can_forward: bool = True
) -> Iterator[CheckResult]:
    if not sample.messages:
        yield finding("no_messages", topic=settings.kafka.input_topic)
        return
    records = [record for agent in sample.agents.values() for record in agent.records]
    age = timedelta(seconds=round(max(0, now - sample.newest)))
    text = f"{plural(len(records), 'run')} in {plural(sample.messages, 'message')}, the newest {age} old"
    if sample.unfinished:
        text += f"; left out: {plural(sample.unfinished, 'trace')} still open or cut by the sample"
    yield finding("runs_found" if records else "no_finished_run" if sample.unfinished else "no_run", summary=text)

    for reason, messages in sample.rejected.most_common():
        key = "some_unreadable" if records else "none_readable"
        yield finding(key, messages=messages, reason=reason, example=sample.first_rejections[reason])
    yield from _check_skipped(sample)
    if sample.late_spans:
        yield finding("late_spans", spans=sample.late_spans)
    if incomplete := Counter(str(record["incomplete_reason"]) for record in records if not record["complete"]):
        yield finding("incomplete", lacking=incomplete.total(), runs=len(records), reasons=reasons(incomplete))
    yield from check_sampling(sample.sampling, settings.runs.sampling_weight_attribute)
    yield _check_keys(sample.keys, partitions, settings, can_forward=can_forward)


def _check_skipped(sample: Sample) -> Iterator[CheckResult]:
    ordinary = {}
    for code, traces in sample.skipped.by_reason.most_common():
        if code not in SKIPPED or not SKIPPED[code].cure:
            ordinary[code] = traces
            continue
        scopes = [scope[:_LONGEST_SCOPE] for scope in sample.skipped.scopes(code)[:_MAX_SCOPES]]
        origin = f", from the instrumentation scope {', '.join(scopes)}" if scopes else ""
        yield finding("agent_like_traces", traces=traces, code=code, origin=origin, why=SKIPPED[code])
    if ordinary:
        yield finding("other_traces", reasons=reasons(ordinary))


def _check_keys(keys: KeyCounts, partitions: int, settings: Settings, *, can_forward: bool) -> CheckResult:
    if not keys.messages:
        return finding("keys_unchecked")
    if settings.assembly.whole_traces:
        split = sum(len(each) > 1 for each in keys.partitions.values())
        return finding("not_whole_traces" if split else "whole_traces", traces=split)
    if partitions == 1:
        return finding("one_partition")
    if keys.unkeyed:
        problem = f"{keys.unkeyed:,} of {plural(keys.messages, 'OTLP message')} are not keyed by their trace id"
    elif scattered := sum(len(set(each)) > 1 for each in keys.partitions.values()):
        problem = f"{plural(scattered, 'trace')} of {len(keys.partitions):,} came on more than one partition"
        if settings.assembly.trust_keys:
            return finding("keys_wrongly_trusted", problem=problem)
    else:
        return finding("keys_trusted" if settings.assembly.trust_keys else "keyed")
    key = "cannot_forward" if not can_forward else "unkeyed" if keys.unkeyed else "scattered"
    return finding(key, problem=problem, topic=settings.kafka.repartition_topic)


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
    switch = f": {agent.stack.content_switch}" if reason in CURED_BY_CONTENT else ""
    return f"{meaning} ({reason}). {cure}{switch}."
