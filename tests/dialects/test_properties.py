"""What holds of every trace: hiding evidence never flips a verdict, and arrival changes nothing."""

import gzip
from functools import cache
from random import Random

import pytest
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from tests.dialects import hiding, tracing
from tests.dialects.recorded import RECORDINGS, cases, records_of, traces_in, verdicts
from tests.dialects.stories import PARAMETERS, STORIES
from tests.support.paths import CAPTURES


@cache
def samples():
    """The messages of each sample, by name."""
    recorded = [case for case in cases(CAPTURES) + cases(RECORDINGS) if case["content"] == "on"]
    found = {case["file"]: [gzip.decompress(case["path"].read_bytes())] for case in recorded}
    for style in (tracing.Standard, tracing.OpenInference):
        for name, (script, _) in STORIES.items():
            found[f"{style.__name__}: {name}"] = style(*(script if isinstance(script, list) else [script])).messages()
    return found


def by_id(trace):
    return {record["id"]: verdicts(record) for record in records_of(trace, parameters=PARAMETERS)}


@cache
def baselines():
    return [(name, trace, by_id(trace)) for name, messages in samples().items() for trace in traces_in(*messages)]


def lost_a_callers_attributes(trace, hidden):
    """An agent span without its parent is a complete run, so nothing shows that the parent said more about it."""
    gone = {span.span_id for span in trace.spans} - {span.span_id for span in hidden.spans}
    callers = [span for span in trace.spans if span.span_id in gone and span.scope == "support.app"]
    return any(key.startswith("agent.") for span in callers for key in span.attributes)


def flips_under(hide, chosen, seed):
    found, changed = {}, 0
    for name, trace, before in chosen:
        hidden = hide(trace, Random(f"{seed} {name}"))
        if not before or lost_a_callers_attributes(trace, hidden):
            continue
        for run_id, after in by_id(hidden).items():
            # A run that lost its top span may be known by another id.
            whole = before.get(run_id) or (next(iter(before.values())) if len(before) == 1 else after)
            changed += whole != after
            if flipped := hiding.flips(whole, after):
                found[name] = flipped
    return found, changed


@pytest.mark.parametrize("hide", hiding.HIDINGS)
def test_hiding_evidence_never_flips_a_verdict(hide, sample):
    flipped, changed = flips_under(hide, sample(baselines(), 150), seed=1)
    assert flipped == {}
    assert changed > 10


def test_a_loss_that_leaves_no_mark_does_flip_verdicts():
    assert flips_under(hiding.errors_erased, baselines(), seed=1)[0]


def one_span_each(message):
    for group in TracesData.FromString(message).resource_spans:
        for scoped in group.scope_spans:
            for span in scoped.spans:
                alone = {"resource": group.resource, "scope_spans": [{"scope": scoped.scope, "spans": [span]}]}
                yield TracesData(resource_spans=[alone]).SerializeToString()


def test_the_order_and_repetition_of_spans_never_change_a_record(sample):
    for name, (message,) in sample(samples().items(), 80):
        random, parts = Random(name), list(one_span_each(message))
        parts += random.choices(parts, k=3)
        random.shuffle(parts)
        assert records_of(*traces_in(*parts)) == records_of(*traces_in(message)), name
