import random
import uuid

import pytest
from opentelemetry.sdk.trace.sampling import TraceIdRatioBased

from classifier.commands.doctor.sampling import SamplingSigns, check_sampling
from classifier.model.spans import Span, Trace


def drawn(count):
    chance = random.Random(1)
    return [chance.getrandbits(128) for _ in range(count)]


def findings(ids=(1,), failed=(), weight=1, state="", attributes=None, setting=None, scope=None):
    signs = SamplingSigns()
    for number in (*ids, *failed):
        status = "error" if number in failed else "unset"
        span = Span("ab" * 8, None, "run", 0, 1, status, "", attributes or {}, {}, "", trace_state=state)
        signs.add(Trace(f"{number:032x}", [span]), [{"sampling_weight": weight}], setting, scope or {})
    return [(finding.level, finding.text) for finding in check_sampling({"shop": signs}, setting)]


@pytest.mark.parametrize(
    "traffic",
    [
        {"ids": drawn(500)},
        {"ids": drawn(3)},
        {"ids": range(1, 200)},
        {"ids": [uuid.UUID(int=number, version=4).int for number in drawn(200)]},
        {"ids": drawn(500), "state": "ot=th:0;rv:1234567890abcd"},
        {"attributes": {"SampleRate": 1, "audio.sample_rate": 16000}},
        {"attributes": {"kept": 1}, "setting": "kept"},
    ],
)
def test_unsampled_traffic_has_no_warning(traffic):
    assert [level for level, _ in findings(**traffic)] == ["note"]


@pytest.mark.parametrize(
    ("traffic", "words"),
    [
        ({"ids": drawn(5), "weight": 4, "state": "ot=th:c"}, "5 runs stand for 20"),
        ({"state": "vendor=1, ot=p:3;r:7"}, "with no weight: it has an ot= tracestate"),
        ({"attributes": {"sampler.param": 0.1}}, "with no weight: it has the attribute sampler.param"),
        ({"scope": {"tailsampling.policy": "errors"}}, "it has the attribute tailsampling.policy"),
        ({"scope": {"tailsampling.policy": "errors"}, "state": "ot=th:0"}, "it has the attribute tailsampling.policy"),
        ({"ids": [number & ~(7 << 61) for number in drawn(200)], "state": "ot=th:0"}, "keeps about 12"),
        ({"setting": "wieght"}, "wieght, which no run has"),
    ],
)
def test_a_sampler_is_told_of(traffic, words):
    [(level, text)] = findings(**traffic)
    assert (level, words in text) == ("warn", True)


def test_the_sdks_sampler_shows_in_the_ids_even_when_all_errors_are_kept():
    sampler, ids = TraceIdRatioBased(0.1), drawn(3000)
    kept = [number for number in ids[50:] if sampler.should_sample(None, number, "run").decision.is_sampled()]
    [(level, text)] = findings(kept, failed=ids[:50])
    assert level == "warn"
    assert 9.5 < float(text.rpartition("about ")[2].removesuffix("%")) <= 10
