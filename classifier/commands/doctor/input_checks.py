"""What a sample says about the input as a whole, and what each agent's traces can and cannot show."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta

from classifier.analysis.arms import count
from classifier.analysis.render.phrases import percent, reasons
from classifier.analysis.report.distribution import BucketRate, describe
from classifier.commands.doctor.checks import CheckResult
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
        text = f"no message could be read from {settings.kafka.input_topic}, so keys and agents are not checked"
        yield CheckResult("warn", "sample", text, "Run an agent, or `trace-classifier publish` a file, and try again.")
        return
    records = [record for agent in sample.agents.values() for record in agent.records]
    age = timedelta(seconds=round(max(0, now - sample.newest)))
    text = f"{plural(len(records), 'run')} in {plural(sample.messages, 'message')}, the newest {age} old"
    if sample.unfinished:
        text += f"; left out: {plural(sample.unfinished, 'trace')} still open or cut by the sample"
    yield CheckResult("ok", "sample", text) if records else _no_runs(sample, text)

    for reason, messages in sample.rejected.most_common():
        yield CheckResult(
            "warn" if records else "fail",
            "unreadable",
            f"{messages:,} would be dead letters ({reason}), such as {sample.first_rejections[reason]}",
            "The topic takes OTLP (the Collector's otlp_proto or otlp_json) and transcripts: see docs/inputs.md.",
        )
    yield from _check_skipped(sample)
    if sample.late_spans:
        text = f"{plural(sample.late_spans, 'span')} came after the wait for their trace was over"
        yield CheckResult("warn", "late spans", text, "Raise assembly.grace_seconds or assembly.idle_seconds.")
    if incomplete := Counter(str(record["incomplete_reason"]) for record in records if not record["complete"]):
        text = f"{incomplete.total():,} of {plural(len(records), 'run')} lack spans: {reasons(incomplete)}"
        yield CheckResult(
            "warn", "incomplete", text, "Look for a sampler, or for dropped batches in the exporters' logs."
        )
    yield from check_sampling(sample.sampling, settings.runs.sampling_weight_attribute)
    yield _check_keys(sample.keys, partitions, settings, can_forward=can_forward)


def _check_skipped(sample: Sample) -> Iterator[CheckResult]:
    ordinary = {}
    for code, traces in sample.skipped.by_reason.most_common():
        if code not in SKIPPED or not SKIPPED[code].cure:
            ordinary[code] = traces
            continue
        scopes = [scope[:_LONGEST_SCOPE] for scope in sample.skipped.scopes(code)[:_MAX_SCOPES]]
        text = f"{plural(traces, 'trace')} looked like an agent's, but gave no run ({code})"
        text += f", from the instrumentation scope {', '.join(scopes)}" if scopes else ""
        yield CheckResult("warn", "no run", text, f"{SKIPPED[code].meaning}. {SKIPPED[code].cure}.")
    if ordinary:
        yield CheckResult("note", "skipped", f"traces that give no record: {reasons(ordinary)}")


def _no_runs(sample: Sample, text: str) -> CheckResult:
    if sample.unfinished:
        return CheckResult("warn", "sample", text, "Try again when a run has ended, or with a larger --sample.")
    remedy = "Check that the agents are instrumented (docs/stacks.md), and that runs.include_services lets them in."
    return CheckResult("fail", "sample", text, remedy)


def _check_keys(keys: KeyCounts, partitions: int, settings: Settings, *, can_forward: bool) -> CheckResult:
    if not keys.messages:
        return CheckResult("note", "keys", "not checked: the sample has no OTLP message")
    if settings.assembly.whole_traces:
        if split := sum(len(each) > 1 for each in keys.partitions.values()):
            text = f"assembly.whole_traces is set, but {plural(split, 'trace')} came in several messages"
            return CheckResult("fail", "keys", text, "Unset it.")
        return CheckResult("ok", "keys", "not needed: each message holds whole traces")
    if partitions == 1:
        return CheckResult("ok", "keys", "not needed: one partition keeps each trace together")
    if keys.unkeyed:
        text = f"{keys.unkeyed:,} of {plural(keys.messages, 'OTLP message')} are not keyed by their trace id"
        saving = "partition_traces_by_id: true on the Collector's kafka exporter would save that work."
    elif scattered := sum(len(set(each)) > 1 for each in keys.partitions.values()):
        text = f"{plural(scattered, 'trace')} of {len(keys.partitions):,} came on more than one partition"
        saving = "Giving every producer one hasher would save that work."
        if settings.assembly.trust_keys:
            return CheckResult("fail", "keys", text, "Unset assembly.trust_keys.")
    else:
        how = "assembly.trust_keys is set" if settings.assembly.trust_keys else "messages are keyed by trace id"
        return CheckResult("ok", "keys", f"{how}, and no trace came on more than one partition")
    topic = settings.kafka.repartition_topic
    if not can_forward:
        return CheckResult("fail", "keys", f"{text}, and {topic} cannot be used", "See the repartition topic above.")
    return CheckResult("note", "keys", f"{text}, so the worker will send them through {topic}", saving)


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
