"""From a trace to its runs, by convention first, so that a stack we have never seen can be read.

`conventions` finds values on spans, `content` says what they mean, and `stacks` holds each framework's quirks.
`spans` and `transcript` put a run together from those. docs/reading.md follows one run through them.
"""

from classifier.config.settings.runs import RunSettings
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.conventions.lookup import Conventions
from classifier.dialects.spans.builder import build_run
from classifier.dialects.spans.evaluations import Addressees, is_evaluation
from classifier.dialects.spans.span_tree import RunSpans, descend, link, outline_runs, unlink
from classifier.dialects.transcript import read_transcript
from classifier.model.attributes import CHECKPOINT_INDEX
from classifier.model.run import Run
from classifier.model.spans import Event, Trace

__all__ = ["read_runs"]


def read_runs(trace: Trace, settings: RunSettings, conventions: Conventions) -> tuple[list[Run], str | None]:
    """The trace's runs in time order or, with none, why: `no_agent_span` or `bare_model_call`."""
    aliases = settings.attribute_aliases
    checkpoint_key = aliases.get(CHECKPOINT_INDEX, CHECKPOINT_INDEX)
    conventions.locate(trace.spans)
    roots = link(trace.spans)
    outlines, skipped = outline_runs(roots, checkpoint_key, settings.bare_model_calls)
    cuts = Truncation(trace.spans)
    events = _share_out(trace.loose_events, outlines)
    runs = [
        build_run(trace, outline, own, cuts, settings, conventions)
        for outline, own in zip(outlines, events, strict=True)
    ]
    unlink(roots)
    for ordinal, transcript in enumerate(trace.transcripts):
        runs.append(read_transcript(trace.trace_id, transcript, ordinal, aliases, conventions.conversation_keys))
    return runs, None if runs else skipped


def _share_out(events: list[Event], outlines: list[RunSpans]) -> list[list[Event]]:
    shares: list[list[Event]] = [[] for _ in outlines]
    if events and outlines:
        nodes = [descend([outline.top] if outline.top else outline.orphans) for outline in outlines]
        addressees = Addressees([outline.start_ns for outline in outlines], nodes)
        for event in filter(is_evaluation, events):
            shares[addressees.index_of(event)].append(event)
    return shares
