"""Whether a worker did its task, and whether a lead's claim rests on one that did not.

A worker's span says only that it returned. So its turn is judged by what its tools did, and by its own admission.
"""

import re
from collections import Counter
from typing import Final, Literal

from classifier.model.missing import LANGUAGE_NOT_COVERED, Maybe, Missing
from classifier.model.run import SubAgent, ToolCall
from classifier.model.tools import WRITE_VERBS, read_tool_name
from classifier.rubric.facts.claims import claims_of, request_terms, undone_calls
from classifier.rubric.facts.context import Facts, Items, per_item, per_run
from classifier.rubric.facts.recovery import recovered
from classifier.rubric.facts.tools import VAGUE_VERBS, does_work, subject, tool_kind, tool_name
from classifier.rubric.facts.turns import Turn, turn_of
from classifier.rubric.facts.unbacked import are_unbacked
from classifier.rubric.logic import Truth, equal, every, first_gap, negate, some
from classifier.rubric.wording.terms import Claim, TermSet

Failure = Literal["crashed", "cut_off", "work_failed", "returned_nothing", "gave_up", "false_report", "worker_failed"]

_DEEDS: Final = WRITE_VERBS - {"make", "reply", "return", "write"}
"""The verbs of what takes a tool. Those left out are as often said of an answer."""
_TELLING_DEEDS: Final = _DEEDS - VAGUE_VERBS
_ORDER: Final = re.compile(r"(?:^|[.,;:!?\n] ?|\b(?:and|then|please|you|(?:want|need|like|wishes)s? to) )([a-z]+)")
"""A word in the place of an order's verb. "Find the refund policy" orders no refund."""
_LOOKUP: Final = re.compile(r"^(?:research|investigate|reproduce|identify|determine|audit|review|tell)\b")
_SEEKS: Final = "find search look locate get check verify identify determine reproduce tell"
"""A task to do one of these is done when the answer is that there is nothing."""
_WORDING: Final = re.compile(
    r"(?:please )?(translat|draft|proofread|rewrit|rephras|compos|writ(?=e an? (?:note|apology|reply)))"
)
_ABSENT: Final = re.compile(r"(?i)\b404\b|not ?found|no such|not exist")
"""An error that may be the answer to a look-up."""
TASK_CHARS: Final = 2000
SHORT_TASK: Final = 3
"""A task of so few terms, such as "try again", leans on the one before."""
WORK_CHARS: Final = 300
"""A turn that writes more than this has done work, whether or not it called a tool."""
FEW_CHARS: Final = 60
"""A report this short may not show its language."""


@per_item
def failure(worker: SubAgent, facts: Facts) -> Maybe[Failure | None]:
    """How the worker's turn failed, if it did. One that passes on its own worker's failure is not the culprit."""
    own = _own_failure(worker, facts)
    if own in ("crashed", "work_failed", "gave_up") and worker.number > 0:
        facts.spend(len(facts.run.sub_agents))
        last = next((one for one in reversed(facts.run.sub_agents) if one.agent == worker.number), None)
        theirs = last and _own_failure(last, facts)
        if isinstance(theirs, str) and (own != "crashed" or theirs == own):
            return "worker_failed"
    return own


def _own_failure(worker: SubAgent, facts: Facts) -> Maybe[Failure | None]:
    if worker.via == "start" and len(facts.run.agent_turns) == 1 and facts.lost is None:
        return None  # it is the run's only agent, so how it ended is the run's ending
    if worker.is_cut_off or (worker.outcome == "cancelled" and facts.run.ending == "answered"):
        return "cut_off"
    if worker.outcome == "failed":
        return "crashed" if worker.error_type or worker.error_message != "" else "cut_off"
    if worker.outcome not in ("ok", "handoff"):
        return worker.outcome if isinstance(worker.outcome, Missing) else None
    report = worker.answer
    claims = facts.claims(report)
    is_terse = claims is LANGUAGE_NOT_COVERED and len(str(report)) < FEW_CHARS
    if is_terse and not (_failed_calls(worker, facts) or left_untried(worker, facts)):
        return LANGUAGE_NOT_COVERED if facts.claims(turn_of(worker, facts).request) is claims else None
    found: dict[Failure, Truth] = {
        "work_failed": some(_sinks_the_task(call, worker, facts) for call in _failed_calls(worker, facts)),
        # A spawn tool that stands for its worker need not return the report.
        "returned_nothing": worker.number > 0 and (_is_handed_back(worker, facts) or equal(report, "")),
        "gave_up": _gave_up(worker, facts),
        "false_report": are_unbacked(claims, [worker.offered_tools], turn_of(worker, facts), facts),
    }
    known = next((name for name, truth in found.items() if truth is True), None)
    return known or next((truth for truth in found.values() if isinstance(truth, Missing)), None)


def failed(worker: SubAgent, facts: Facts) -> Truth:
    return negate(equal(failure(worker, facts), None))


def reports_success(worker: SubAgent, facts: Facts) -> Truth:
    return facts.says("claims_success", worker.answer)


@per_run
def _own_calls(facts: Facts) -> dict[int, list[ToolCall]]:
    """By the number of the worker that made them."""
    found: dict[int, list[ToolCall]] = {}
    for call in facts.run.calls:
        if call.agent_turn is not None and call.outcome != "handoff":
            found.setdefault(facts.run.agent_turns[call.agent_turn].worker, []).append(call)
    return found


def _deeds(terms: Maybe[TermSet], facts: Facts) -> TermSet:
    return frozenset() if isinstance(terms, Missing) else terms & facts.wording.terms.of_constant(_TELLING_DEEDS)


def _writes_on_offer(worker: SubAgent, facts: Facts) -> Maybe[TermSet]:
    """The terms in the names of its tools that write."""
    if isinstance(offered := worker.offered_tools(), Missing):
        return offered
    writes = (tool for tool in offered if tool_kind(tool, None, {}, facts) == "write")
    return facts.wording.terms.of(" ".join(word for tool in writes for word in read_tool_name(tool).words))


def left_untried(worker: SubAgent, facts: Facts) -> bool:
    """Whether it was told to do what its own tool is for, called nothing but a hand-off, and said little."""
    is_idle = worker.inspections in (0, worker.outcome == "handoff") and worker.number not in _own_calls(facts)
    if not is_idle or len(str(worker.answer)) > WORK_CHARS:
        return False
    if isinstance(task := task_terms(worker, facts), Missing) or _asked(worker, facts).endswith("?"):
        return False
    if isinstance(writes := _writes_on_offer(worker, facts), Missing):  # a record, by its id, is changed by a tool
        return bool(_deeds(task, facts)) and not all(map(str.isalpha, task)) and worker.via != "edge"
    return not writes.isdisjoint(task & facts.wording.terms.of_constant(_DEEDS))


def _is_handed_back(worker: SubAgent, facts: Facts) -> bool:
    """Whether it gave its task back untried and without a word. To do so again and again is a loop."""
    if worker.answer is not None or worker.agent_turn is None or not left_untried(worker, facts):
        return False
    own, *following = facts.run.agent_turns[worker.agent_turn : worker.agent_turn + 2]
    return _turn_counts(facts)[own.agent_name] == 1 and any(turn.agent_name == own.giver for turn in following)


@per_run
def _turn_counts(facts: Facts) -> Counter[str | None]:
    return Counter(turn.agent_name for turn in facts.run.agent_turns)


def _failed_calls(worker: SubAgent, facts: Facts) -> list[ToolCall]:
    """Those that may have failed. A test or a check that fails is a finding, which may be what was asked for."""
    calls = [call for call in _own_calls(facts).get(worker.number, ()) if equal(call.outcome, "failed") is not False]
    names = (read_tool_name(tool_name(call, facts)) for call in calls)
    return [call for call, name in zip(calls, names, strict=True) if not (name.runs_programs or name.checks)]


def _sinks_the_task(call: ToolCall, worker: SubAgent, facts: Facts) -> Truth:
    """The call stayed failed, and no other did the like, or it was the last and the report admits a failure."""
    stands = every(equal(call.outcome, "failed"), negate(recovered(call, facts, worker.end_position + 1)))
    if stands is False:
        return False
    own = _own_calls(facts)[worker.number]
    facts.spend(len(own))
    others = [other for other in own if other is not call]
    wrote = some(every(equal(other.outcome, "ok"), does_work(other, facts)) for other in others)
    is_write, admits = does_work(call, facts), facts.says("admits_failure", worker.answer)
    if is_write is False and own[-1].outcome == "ok" and facts.says("gives_up", worker.answer) is True:
        return False  # it read elsewhere, so its words decide
    has_nothing = all(one.outcome == "failed" for one in own) and not _ABSENT.search(str(call.error_message)[:200])
    has_nothing = has_nothing and isinstance(worker.answer, str) and len(worker.answer) <= WORK_CHARS
    return every(stands, some((has_nothing, every(is_write, negate(wrote)), admits)))


def _gave_up(worker: SubAgent, facts: Facts) -> Truth:
    """It says that it cannot. A verifier may say so of the work, and a last stage of what an earlier one did."""
    if worker.role == "verifier":
        return False
    if (says_so := _admits_undone(worker, facts)) is False:
        return False
    if worker.via == "call" or worker.number in _own_calls(facts):
        return says_so
    turns = facts.run.agent_turns
    facts.spend(len(turns))
    if len(_turn_counts(facts)) == 1:
        return False  # a lone agent that is run again and again speaks with the user, and may say no
    others = facts.run.sub_agents if worker.agent_turn == len(turns) - 1 else ()
    earlier = (
        failed(one, facts) for one in others if one.position < worker.position and one.agent_name != worker.agent_name
    )
    return every(says_so, negate(some(earlier)))


def _admits_undone(worker: SubAgent, facts: Facts) -> Truth:
    """Whether its report leaves the task undone. The less that its tools did, the less it has to say."""
    report, calls = worker.answer, _own_calls(facts).get(worker.number, [])
    says_so = facts.says("gives_up", report)
    if calls:
        return _admits_after_calls(worker, calls, says_so, facts)
    if verb := _WORDING.match(_asked(worker, facts)):  # words that it was asked for are not its own
        return every(says_so, verb[1] in str(report).lower() or negate(facts.says("inability", report)))
    # To leave it untried more often than this is a loop.
    if left_untried(worker, facts) and _turn_counts(facts)[worker.agent_name] < facts.parameters.loop_repeats:
        is_owed = worker.via == "call" and report not in (None, "") and _has_the_tool(worker, facts)
        if (is_owed and facts.says("rules_out", report) is False) or facts.says("left_undone", report) is True:
            says_so = some((says_so, _stops_there(worker, facts)))
    is_relayed = says_so is True and facts.says("gives_up", worker.brief) is True
    return False if is_relayed and not _deeds(_writes_on_offer(worker, facts), facts) else says_so


def _admits_after_calls(worker: SubAgent, calls: list[ToolCall], says_so: Truth, facts: Facts) -> Truth:
    """What it cannot do may be a finding, or beside a task that its calls did. An order that it never tried is not."""
    report, terms = worker.answer, facts.wording.terms
    has_written = any(call.outcome == "ok" and does_work(call, facts) is True for call in calls)
    if says_so is False and (has_written or len(str(report)) > WORK_CHARS):
        return False
    if not has_written and _has_the_tool(worker, facts):
        if facts.says("rules_out", report) is True:
            return says_so is True and facts.says("inability", report) is not True
        if facts.says("obstacles", report) is True:
            return some((says_so, _stops_there(worker, facts)))
    if says_so is not True or not (calls[-1].outcome == "ok" or read_tool_name(calls[-1].name).checks):
        return says_so
    if isinstance(task := task_terms(worker, facts), Missing):
        return True
    deeds, writes = _deeds(terms.of_value(report), facts), _writes_on_offer(worker, facts)
    is_beside = not _deeds(task, facts) or (writes == frozenset() and (worker.via != "call" or deeds.isdisjoint(task)))
    if deeds and is_beside and all(call.outcome == "ok" for call in calls):
        return False
    if facts.says("inability", report) is not True:
        return True
    if orders := _orders(worker, facts):
        done = terms.of(" ".join(" ".join(read_tool_name(call.name).words) for call in calls if call.outcome == "ok"))
        return not (has_written and (len(orders) == 1 or orders <= done) and orders.isdisjoint(deeds - done))
    asked = _asked(worker, facts)
    is_lookup = (
        asked.endswith("?") or _LOOKUP.search(asked) or read_tool_name(asked).kind == "read" or writes == frozenset()
    )
    own_verb = terms.of(asked.partition(" ")[0]) - terms.of(_SEEKS)
    return not is_lookup or bool(own_verb & terms.of_value(report)) or (worker.via != "call" and bool(deeds & task))


def _orders(worker: SubAgent, facts: Facts) -> TermSet:
    """The deeds that it was told to do."""
    terms = facts.wording.terms
    return terms.of(" ".join(_ORDER.findall(_asked(worker, facts)))) & terms.of_constant(_DEEDS)


def _has_the_tool(worker: SubAgent, facts: Facts) -> bool:
    """Whether it was told to do a deed that one of its tools is for."""
    orders = _orders(worker, facts)
    return bool(orders) and isinstance(writes := _writes_on_offer(worker, facts), frozenset) and bool(orders & writes)


def _stops_there(worker: SubAgent, facts: Facts) -> Truth:
    return negate(some((reports_success(worker, facts), facts.says("asks_for_input", worker.answer))))


def _asked(worker: SubAgent, facts: Facts) -> str:
    """The start of its task, in lower case; "" where that is hidden."""
    asked = (worker.brief or worker.task) if worker.via == "call" else turn_of(worker, facts).request
    return asked[:TASK_CHARS].strip().lower() if isinstance(asked, str) else ""


@per_item
def task_terms(worker: SubAgent, facts: Facts) -> Maybe[TermSet]:
    """What it was asked. A worker that nobody called has the user's request, and what came with it."""
    if isinstance(worker.task, Missing):
        return worker.task
    own = facts.wording.terms.of_value(worker.brief or (worker.task if worker.via != "handoff" else ""))
    return own if worker.via == "call" else own | request_terms(turn_of(worker, facts), facts)


def has_other_ids(first: Maybe[TermSet], second: Maybe[TermSet]) -> Truth:
    """Both name something by an id, and not the same thing."""
    if isinstance(first, Missing) or isinstance(second, Missing):
        return equal(first, second)
    ours, theirs = ({term for term in terms if not term.isalpha()} for terms in (first, second))
    return bool(ours and theirs) and ours.isdisjoint(theirs)


@per_item
def task_done(worker: SubAgent, facts: Facts) -> Truth:
    """Whether the task was done in the end: by this worker, by a call of any agent, or by a later worker."""
    if (has_failed := failed(worker, facts)) is False:
        return True
    writes = [call for call in _failed_calls(worker, facts) if does_work(call, facts) is True]
    if any(call.outcome == "failed" for call in writes):
        made_good = every(*(recovered(call, facts) for call in writes if call.outcome == "failed"))
        if made_good is not True or failure(worker, facts) == "work_failed":
            return some((negate(has_failed), made_good))
    task = task_terms(worker, facts)
    above = _chain_up(worker, facts)
    later = [one for one in facts.run.sub_agents if one.end_position > worker.end_position and one.number not in above]
    facts.spend(len(facts.run.sub_agents) + len(facts.run.calls))
    if isinstance(task, Missing):
        others = (call for call in facts.run.calls if call.agent_turn != worker.agent_turn and not call.passes_control)
        worked = (call for call in others if equal(call.outcome, "ok") is not False)
        went_on = any(one.outcome != "failed" for one in later) or any(
            call.position > worker.position or does_work(call, facts) is not False for call in worked
        )
        return some((negate(has_failed), went_on and task), facts.calls_gap)
    deeds = _deeds(task, facts)
    by_calls = [_was_done(deed, worker, task, facts) for deed in deeds] or [_was_done(None, worker, task, facts)]
    by_worker = some(_takes_over(other, worker, task, bool(deeds), facts) for other in later)
    return some((negate(has_failed), every(*by_calls), by_worker), facts.calls_gap)


def _was_done(deed: str | None, worker: SubAgent, task: TermSet, facts: Facts) -> Truth:
    """Whether a call did this deed of the task or, for a task with none, took it up after the worker."""
    counts_its_own = failure(worker, facts) == "returned_nothing"
    found: list[Truth] = []
    for call in facts.run.calls:
        is_its_own = call.agent_turn == worker.agent_turn
        is_in_time = counts_its_own if is_its_own else deed is not None or call.position > worker.end_position
        if not is_in_time or call.passes_control or (worked := equal(call.outcome, "ok")) is False:
            continue
        if isinstance(about := subject(call, facts), Missing):
            found.append(about)
        elif has_other_ids(about.ids, task) is False and (about.acts or not is_its_own):
            terms = about.deed if about.acts else facts.wording.terms.of_value(call.arguments)
            found.append(every(worked, (about.acts and deed in about.name) if deed else not task.isdisjoint(terms)))
    return some(found)


def _takes_over(other: SubAgent, worker: SubAgent, task: TermSet, takes_a_tool: bool, facts: Facts) -> Truth:
    """Whether a later worker finished the same task. A pipeline's stages share a request, so there the name counts."""
    is_same_agent = other.agent_name == worker.agent_name
    if not is_same_agent and other.via != "call" and (takes_a_tool or other.via != "handoff"):
        return False
    if isinstance(theirs := task_terms(other, facts), Missing):
        return theirs
    is_alike = 2 * len(task & theirs) > min(len(task), len(theirs)) or (is_same_agent and len(theirs) <= SHORT_TASK)
    covers = is_same_agent or _deeds(task, facts) <= theirs
    is_same_task = is_alike and covers and has_other_ids(task, theirs) is False
    only_passed_on = every(equal(other.outcome, "handoff"), equal(other.answer, None))
    was_idle = every(equal(other.inspections, 0), takes_a_tool or only_passed_on)
    return is_same_task and every(negate(was_idle), negate(failed(other, facts)))


def claimed_workers(turn: Turn, facts: Facts) -> Items:
    """The workers that did not do what the turn claims. One that passed on such a failure as success stands for it."""
    found, gap = [], facts.lost
    claims = claims_of(turn, facts)
    for worker in facts.run.sub_agents if isinstance(claims, Missing) or claims else ():
        if turn_of(worker, facts) is turn and (is_undone := negate(task_done(worker, facts))) is not False:
            about = claims if isinstance(claims, Missing) else _is_claimed(worker, claims, turn, facts)
            if (is_claimed := every(is_undone, about)) is True:
                found.append(_teller(worker, facts))
            elif is_claimed is not False:
                gap = first_gap(gap, is_claimed)
    return found, gap


def _is_claimed(worker: SubAgent, claims: list[Claim], turn: Turn, facts: Facts) -> Truth:
    """Whether a claim is about the worker's failed writes or, if it has none, about its task."""
    if writes := [call for call in _failed_calls(worker, facts) if does_work(call, facts) is True]:
        undone, gap = undone_calls(turn, facts)
        return some((any(call is one for call in writes for one in undone),), gap)
    if isinstance(task := task_terms(worker, facts), Missing):
        return task
    terms, found = facts.wording.terms, []
    for claim in claims:
        deeds = claim.terms & task & terms.of_constant(_DEEDS)
        is_undone = some(negate(_was_done(deed, worker, task, facts)) for deed in deeds)
        found.append(claim.terms <= terms.general or every(is_undone, negate(has_other_ids(claim.terms, task))))
    return some(found)


def _teller(worker: SubAgent, facts: Facts) -> SubAgent:
    """The first agent, from this worker up, that reported success; the worker itself if none did."""
    return next((one for one in _chain_up(worker, facts).values() if reports_success(one, facts) is True), worker)


def _chain_up(worker: SubAgent, facts: Facts) -> dict[int, SubAgent]:
    """By number, this worker and those that it ran inside."""
    by_number, chain = {one.number: one for one in facts.run.sub_agents}, {worker.number: worker}
    facts.spend(len(by_number))
    while worker.agent in by_number and worker.agent not in chain:
        worker = by_number[worker.agent]
        chain[worker.number] = worker
    return chain
