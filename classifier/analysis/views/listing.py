"""A list of runs, for people."""

from collections.abc import Sequence

from classifier.analysis.entries import StoredEvidence
from classifier.analysis.labels import as_text
from classifier.analysis.listing import ListedRun, Listing
from classifier.analysis.phrases import reasons
from classifier.analysis.render.document import Line, Report, Section
from classifier.analysis.views.findings import titled
from classifier.model.prose import plural


def listing_document(
    listing: Listing, title: str | None, source: str, notes: Sequence[str], explain_command: str | None
) -> Report:
    heading = plural(listing.selected, "run")
    if listing.bucket:
        heading = f"{titled(listing.bucket, title)} (fired on {listing.matched:,} of {heading})"
    lines = [Line(f"From {source}", "muted"), *(Line(note, "warn") for note in notes)]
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
    named = {"tool": evidence.tool, "error": evidence.error_type, "step": step, "span": evidence.span_id}
    facts = ", ".join(f"{name} {value}" for name, value in named.items() if value)
    excerpt = f': "{evidence.excerpt}"' if evidence.excerpt else ""
    return f"{evidence.detail or 'fired'}{f' ({facts})' if facts else ''}{excerpt}"
