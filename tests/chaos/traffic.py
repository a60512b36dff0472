"""Seeded input for the chaos run, in slices: one for each fault."""

import json
import random
from collections import defaultdict

from tests.assemble.traffic import long_run, web_message
from tests.worker.traces import message, run_spans, trace_id

GARBAGE_KEY = "garbage-"
ABANDONED = "abandoned"
"""The service whose roots never come. It has a short idle wait."""
LONGEST_LIFE = 15
"""In slices."""
WEB = "web"
"""The service with no agent. Half of its traces have a parent that is never exported. Its idle wait is short."""
WEB_TRACES_A_RUN = 19
RUNS_A_LONG_RUN = 1000
LONG_RUN_STEPS = 200


def slices(seed, runs, count):
    """Lists of (key, value) in the order of sending."""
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
    # An exporter's retry. One that came after the late window would rightly be recorded again.
    return [timed[0], *timed] if chance.random() < 0.02 else timed


def _web_trace(chance, time):
    trace = f"{chance.getrandbits(128) | 1:032x}"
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
