"""The section on change that no bucket covers, for `compare` and `gate`."""

from itertools import groupby
from operator import attrgetter

from classifier.analysis.comparison import Comparison
from classifier.analysis.render.document import Line, Row, Section, Table
from classifier.analysis.shift_phrases import figure, shift_sentence, why_unmeasured
from classifier.analysis.views.findings import example_line

_SHOWN_OF_A_KIND = 5


def shifts(comparison: Comparison, with_table: bool = True) -> Section:
    lines: list[Line] = []
    for name, group in groupby([shift for shift in comparison.shifts if shift.is_clear], attrgetter("name")):
        found = list(group)
        for place, shift in enumerate(found[:_SHOWN_OF_A_KIND]):
            lines.append(Line(shift_sentence(shift, comparison.per), "warn"))
            lines += map(example_line, shift.examples[: 1 if place else 2])
        if len(found) > _SHOWN_OF_A_KIND:
            lines.append(Line(f"{len(found) - _SHOWN_OF_A_KIND:,} more of {name}, which the JSON lists.", "muted"))
    if lines:
        lines.append(Line("A shift fails the gate only when `gate --fail-on-shift` names it.", "muted"))
    if level := [shift.name for shift in comparison.shifts if shift.finding == "no_clear_change"]:
        lines.append(Line(f"No clear shift in: {', '.join(level)}."))
    unlike = [shift for shift in comparison.shifts if shift.finding == "not_comparable"]
    lines += [Line(f"{shift.name} is {why_unmeasured(shift)}.", "warn") for shift in unlike]
    if blind := [shift.name for shift in comparison.shifts if shift.finding == "unavailable"]:
        lines.append(Line(f"Unavailable, since an arm does not hold the figures: {', '.join(blind)}.", "muted"))
    rows = [
        Row(
            [
                shift.name,
                figure(shift, shift.baseline),
                figure(shift, shift.candidate),
                shift.finding.replace("_", " "),
            ],
            "warn" if shift.is_clear else "plain",
        )
        for shift in comparison.shifts
        if shift.value is None and None not in (shift.baseline, shift.candidate)
    ]
    table = Table([f"mean a {comparison.per}", "baseline", "candidate", "finding"], "lrrl", rows)
    return Section("Change that no bucket covers", lines, table if rows and with_table else None)
