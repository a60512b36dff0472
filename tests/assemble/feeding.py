"""A stream with a hand-turned clock."""

from functools import cache

from classifier.config.settings import Settings
from classifier.pipeline import Pipeline
from classifier.pipeline.rubrics import load_rubric
from classifier.pipeline.stream import Stream

T0 = 1_800_000_000
SHORT_WAITS = {"grace_seconds": 10, "idle_seconds": 900, "feedback_wait_seconds": 20}
"""What the tests' times are written for. `test_defaults.py` tries the default waits."""


@cache
def rubric():
    return load_rubric()


def pipeline(**assembly):
    return Pipeline(Settings(assembly=SHORT_WAITS | assembly), rubric())


def classified(*messages):
    """What `classify` makes of one trace's messages."""
    whole = pipeline()
    return whole.classify([fragment for value in messages for fragment in whole.decode(value)]).records


def key_of(value):
    """The key that the Collector would give a message of one trace."""
    fragments, _ = Stream(pipeline()).decode(value)
    return fragments[0].trace_id.encode() if fragments else None


class Feeder:
    """Times are seconds from T0. With `backlog_at`, everything is read at that time instead of as it is written."""

    def __init__(self, backlog_at=None, **assembly):
        self.stream = Stream(pipeline(**assembly))
        self.partition = self.stream.assembler.partition(0)
        self.outcomes = []
        self._backlog_at = backlog_at

    def send(self, at, *values, stamp=None):
        if self._backlog_at is None:
            self.drain(at)
        for value in values:
            fragments, rejected = self.stream.decode(value)
            assert rejected is None
            now, timestamp = T0 + (self._backlog_at or at), T0 + (at if stamp is None else stamp)
            self.outcomes += self.stream.add(fragments, now, timestamp=timestamp)
            self.outcomes += self.stream.due()
        return self

    def drain(self, at):
        self.outcomes += self.stream.due(drained_at=T0 + at)
        return self

    @property
    def records(self):
        return [record for outcome in self.outcomes for record in outcome.records]

    @property
    def feedback(self):
        return [one for outcome in self.outcomes for one in outcome.feedback]

    @property
    def reasons(self):
        return [outcome.closed.reason for outcome in self.outcomes]

    @property
    def late_spans(self):
        return sum(outcome.late_spans for outcome in self.outcomes)


def feeder_with(**runs):
    feeder = Feeder()
    feeder.stream = Stream(Pipeline(Settings(runs=runs, assembly=SHORT_WAITS), rubric()))
    feeder.partition = feeder.stream.assembler.partition(0)
    return feeder
