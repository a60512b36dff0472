"""`runs`: the runs themselves. These classes are its JSON, so fields are only ever added."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from classifier.analysis.render.document import Line, Report, Section
from classifier.analysis.render.phrases import reasons, source_lines, titled
from classifier.analysis.sources.store import RunStore
from classifier.model.feedback import FeedbackVerdict
from classifier.model.prose import plural
from classifier.model.rates import Counts
from classifier.model.time_range import format_time
from classifier.tally.codes import CODES
from classifier.tally.details import TraceLink, example_of
from classifier.tally.entries import CountedRun
from classifier.tally.selection import as_text
from classifier.tally.stored import StoredEvidence


class ListedRun(Struct):
    trace_id: str | None
    id: str | None
    span_id: str | None
    task_id: str | None
    conversation_id: str | None
    started_at: str | None
    source: str | None
    link: str | None
    labels: dict[str, Any]
    attributes: dict[str, Any]
    outcome: str | None
    primary_bucket: str | None
    fired: list[str]
    """Shadow buckets included."""
    evidence: tuple[StoredEvidence, ...]
    """Of the bucket that was asked for, or else of the primary one."""
    feedback: FeedbackVerdict | None
    sampling_weight: float


class Listing(Struct):
    bucket: str | None
    matched: int
    """How many runs there are to list, whatever the limit."""
    selected: int
    """How many passed `--where`, whether the bucket fired or not."""
    unavailable_reasons: dict[str, int]
    """Of those, the runs on which the bucket could not be measured."""
    runs: list[ListedRun]
    """Newest first."""


def list_runs(store: RunStore, bucket: str | None, limit: int) -> Listing:
    counts = Counts()
    listing = Listing(bucket, 0, 0, counts.unavailable, [])
    for run in store.runs(0, "time DESC, position"):
        listing.selected += 1
        if bucket is None or bucket in run.evidence:
            listing.matched += 1
            if len(listing.runs) < limit:
                listing.runs.append(_listed(run, bucket, store.link))
        else:
            status, _, reason = CODES.result(run.codes, bucket)
            counts.add(status, reason, 1)
    return listing


def _listed(run: CountedRun, bucket: str | None, link: TraceLink | None) -> ListedRun:
    summary, primary = run.summary, run.summary.primary
    return ListedRun(
        trace_id=run.trace_id,
        id=run.id,
        span_id=run.span_id,
        task_id=run.task,
        conversation_id=run.conversation,
        started_at=None if run.time is None else format_time(round(run.time * 1000)),
        source=run.source,
        link=example_of(run, link, bucket or primary).link,
        labels=run.labels,
        attributes=run.attributes,
        outcome=summary.outcome,
        primary_bucket=primary,
        fired=list(run.evidence),
        evidence=run.evidence.get(bucket or primary or "", ()),
        feedback=run.feedback,
        sampling_weight=run.weight,
    )


def listing_document(
    listing: Listing, title: str | None, source: str, notes: Sequence[str], explain_command: str | None
) -> Report:
    heading = plural(listing.selected, "run")
    if listing.bucket:
        heading = f"{titled(listing.bucket, title)} (fired on {listing.matched:,} of {heading})"
    lines = source_lines(source, notes)
    if listing.unavailable_reasons:
        hidden = plural(sum(listing.unavailable_reasons.values()), "run")
        lines.append(Line(f"It could not be measured on {hidden}: {reasons(listing.unavailable_reasons)}.", "warn"))
    if listing.matched > len(listing.runs):
        which = "newest" if any(run.started_at for run in listing.runs) else "first"
        lines.append(Line(f"The {which} {len(listing.runs):,} are shown. --limit shows more.", "muted"))
    sections = [_run(run, listing.bucket) for run in listing.runs]
    if explain_command:
        sections.append(Section("Next", [Line(f"Read a run: {explain_command}")]))
    return Report(heading, lines, sections)


def _run(run: ListedRun, bucket: str | None) -> Section:
    named = {"task_id": run.task_id, "conversation_id": run.conversation_id, **run.labels, **run.attributes}
    labels = "  ".join(f"{name}={as_text(value)}" for name, value in named.items() if value is not None)
    others = [name + " (primary)" * (name == run.primary_bucket) for name in run.fired if name != bucket]
    lines = [Line(_evidence(each)) for each in run.evidence]
    notes = [
        labels,
        others and f"{'Also fired' if bucket else 'Fired'}: {', '.join(others)}",
        not run.fired and f"Outcome: {run.outcome}",
        run.feedback and f"Feedback: {run.feedback}",
        run.source and f"In {run.source}",
    ]
    lines += [Line(str(note), "muted") for note in notes if note]
    if run.link:
        lines.append(Line("Trace:", "muted", run.link))
    return Section("  ".join(filter(None, [run.trace_id or run.id or "(no id)", run.started_at])), lines)


def _evidence(evidence: StoredEvidence) -> str:
    step = None if evidence.step is None else str(evidence.step)
    named = {"agent": evidence.agent, "tool": evidence.tool, "error": evidence.error_type}
    named |= {"step": step, "span": evidence.span_id}
    facts = ", ".join(f"{name} {value}" for name, value in named.items() if value)
    excerpt = f': "{evidence.excerpt}"' if evidence.excerpt else ""
    return f"{evidence.detail or 'fired'}{f' ({facts})' if facts else ''}{excerpt}"
