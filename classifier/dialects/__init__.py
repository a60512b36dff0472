"""From a trace to its runs, by convention first, so that a stack we have never seen can be read.

`conventions` finds values on spans, `content` says what they mean, and `stacks` holds each framework's quirks.
`spans` and `transcript` list what happened as events, and `builder` makes the run.
docs/architecture.md follows one run through them.
"""

from classifier.config.settings import RunSettings
from classifier.dialects.content import words
from classifier.dialects.content.values import Truncation, bounded_parsing
from classifier.dialects.conventions.lookup import Conventions
from classifier.dialects.spans.evaluations import addressed_evaluations
from classifier.dialects.spans.run import read_run
from classifier.dialects.spans.span_tree import find_runs, link, unlink
from classifier.dialects.spans.unrecognised import agent_like_scopes, why_no_run
from classifier.dialects.stacks import TRANSCRIPT, stacks_of
from classifier.dialects.transcript import read_transcript
from classifier.model.attributes import CHECKPOINT_INDEX
from classifier.model.run import Run
from classifier.model.spans import Trace
from classifier.model.staging import Staged

__all__ = ["agent_like_scopes", "read_runs"]


def read_runs(trace: Trace, settings: RunSettings, conventions: Conventions) -> Staged[tuple[list[Run], str | None]]:
    """The trace's runs in time order or, with none, why: a reason of `model.reasons.SKIPPED`."""
    aliases = settings.attribute_aliases
    checkpoint_key = aliases.get(CHECKPOINT_INDEX, CHECKPOINT_INDEX)
    words.in_force.set(conventions.vocabulary)
    with bounded_parsing():
        nodes = link(trace.spans, conventions)
        found, skipped = find_runs(nodes, checkpoint_key, settings.bare_model_calls)
        truncation, runs = Truncation(trace.spans), []
        for run_spans, own in zip(found, addressed_evaluations(trace, nodes, found), strict=True):
            runs.append((yield from read_run(trace, run_spans, own, truncation, settings, conventions)))
        stack = stacks_of(conventions).first([node.stack for node in nodes]) if runs else TRANSCRIPT
        unlink(nodes)
        for ordinal, transcript in enumerate(trace.transcripts):
            runs.append(read_transcript(trace.trace_id, transcript, ordinal, aliases, conventions.conversation_keys))
        if not runs and skipped == "no_agent_span":
            skipped = why_no_run(trace.spans)
    words.in_force.set(None)
    for run in runs:
        run.stack = stack.name
    return runs, None if runs else skipped
