"""Seeded input for the chaos run, in slices: one for each fault."""

import json
import random
from collections import defaultdict

from tests.assemble.traffic import long_run, web_message
from tests.worker.traces import linked_verdict, message, run_spans, trace_id, verdict, verdict_span

GARBAGE_KEY = "garbage-"
ABANDONED = "abandoned"
"""The service whose roots never come. It has a short idle wait."""
LONGEST_LIFE = 15
"""In slices."""
WEB = "web"
"""The service with no agent. Half of its traces have a parent that is never exported. Its idle wait is short."""
WEB_TRACES_A_RUN = 19
JUDGE = "judge"
"""The service that sends late feedback. Its idle wait is short."""
LATE = "late-review"
"""The evaluator of all feedback that is sent apart from its run."""
HOST = "host/"
"""Before a trace id, it makes a key that is not one."""
RUNS_A_LONG_RUN = 1000
LONG_RUN_STEPS = 200


def slices(seed, runs, count):
    """Lists of (key, value) in the order of sending. All are keyed by their trace id; see `unkey`."""
    chance = random.Random(seed)
    ahead = defaultdict(list)
    for current in range(count):
        for number in range(runs * current // count, runs * (current + 1) // count):
            timed = _run(chance, number, current + chance.random())
            timed += [_web_trace(chance, current + chance.random()) for _ in range(WEB_TRACES_A_RUN)]
            for time, key, value in timed:
                ahead[min(int(time), count - 1)].append((time, key, value))
        messages = []
        for _, key, value in sorted(ahead.pop(current, []), key=lambda entry: entry[0]):
            messages.append((key, value))
            if chance.random() < 1 / 250:
                messages.append((f"{GARBAGE_KEY}{chance.getrandbits(64)}", _garbage(chance)))
        yield messages


def unkey(messages, chance):
    """A third of the traces lose their key on every message, and a third on some.

    Most of those messages are joined into unkeyed batches. Transcripts, feedback and large ones get another key.
    """
    batch = b""
    for key, value in messages:
        share = 0 if key.startswith(GARBAGE_KEY) else (0, 0.5, 1)[int(key, 16) % 3]
        if chance.random() >= share:
            yield key, value
        elif value.startswith(b"{") or LATE.encode() in value or len(value) > 4096:
            yield HOST + key, value
        elif len(batch := batch + value) > 8000:
            yield None, batch
            batch = b""
    if batch:
        yield None, batch


def _run(chance, number, time):
    trace, kind = trace_id(number), chance.random()
    if number % RUNS_A_LONG_RUN == RUNS_A_LONG_RUN // 4:
        steps = enumerate(long_run(trace, LONG_RUN_STEPS))
        return [(time + 2 * step / LONG_RUN_STEPS, trace, value) for step, value in steps]
    if kind < 0.01:
        turns = [{"role": "user", "content": f"Order {number}?"}, {"role": "assistant", "content": "On its way."}]
        return [(time, trace, json.dumps({"id": trace, "messages": turns}).encode())]
    spans = run_spans(
        trace,
        tools=chance.randint(0, 3),
        agent=f"agent-{number % 7}",
        fails=chance.random() < 0.2,
        answer="" if chance.random() < 0.1 else f"Order {number} is on its way.",
    )
    if kind > 0.95:
        spans.insert(0, verdict_span(trace, passed=chance.random() < 0.7))
    if kind < 0.02:
        return [(time, trace, message(*spans[:-1], service=ABANDONED))]
    if kind < 0.07:
        chance.shuffle(spans)
        return [(time, trace, message(each)) for each in spans]
    messages = []
    while spans:
        size = chance.randint(1, 2)
        messages.append(message(*spans[:size]))
        del spans[:size]
    life = LONGEST_LIFE * chance.random() if kind < 0.1 else 0.5
    times = sorted(time + life * chance.random() for _ in messages)
    timed = [(at, trace, value) for at, value in zip(times, messages, strict=True)]
    if 0.7 < kind < 0.95:
        timed += _late_feedback(chance, trace, times[-1])
    # An exporter's retry. One that came after the late window would rightly be recorded again.
    return [timed[0], *timed] if chance.random() < 0.02 else timed


def _late_feedback(chance, trace, time):
    """By log, span or link, within the run's grace or long after. Some is sent twice, and some judges no run."""
    key = trace = trace if chance.random() < 0.95 else _new_trace(chance)
    way, fields = chance.random(), {"passed": chance.random() < 0.6, "name": LATE}
    if way < 0.35:
        value = verdict(trace, service=JUDGE, **fields)
    elif way < 0.55:
        value = message(verdict_span(trace, **fields), service=JUDGE)
    else:
        value = linked_verdict(key := _new_trace(chance), trace, **fields)
    delays = chance.sample([0.1, 1, 3, 6, 12], 2 if chance.random() < 0.3 else 1)
    return [(time + delay, key, value) for delay in delays]


def _new_trace(chance):
    return f"{chance.getrandbits(128) | 1:032x}"


def _web_trace(chance, time):
    trace = _new_trace(chance)
    return time, trace, web_message(trace, parent=chance.choice([0, 5]))


def _garbage(chance):
    whole = message(*run_spans(trace_id(-2)))
    return chance.choice(
        [
            b"\xff" + chance.randbytes(chance.randint(1, 300)),
            whole[: chance.randint(10, len(whole) - 1)],
            b'{"resourceSpans": [{"scopeSpans": ',
            b'{"messages": %d}' % chance.getrandbits(32),
            b"plain text %d" % chance.getrandbits(32),
        ]
    )
