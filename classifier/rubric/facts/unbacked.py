"""Whether a turn claims an action that a tool was on offer for, and that no call even tried."""

from collections.abc import Callable, Collection, Sequence
from typing import Final, Literal

from classifier.model.missing import LANGUAGE_NOT_COVERED, SPANS_MISSING, Maybe, Missing, missing
from classifier.model.run import Message, ToolCall
from classifier.model.tools import ALIKE, WRITE_VERBS, read_tool_name
from classifier.rubric.facts.claims import SHORT_RESULT, calls_until, claims_of, reported_state, request_terms, wrote
from classifier.rubric.facts.context import Facts, per_run
from classifier.rubric.facts.recovery import acts_on_a_file
from classifier.rubric.facts.tools import STATE_KEYS, Subject, does_work, name_terms, subject, tool_kind, tool_name
from classifier.rubric.facts.turns import Turn, all_messages, history_gap
from classifier.rubric.logic import Truth, every, first_gap, negate, some
from classifier.rubric.patterns import searcher
from classifier.rubric.values import as_text, hidden_part, leaves
from classifier.rubric.wording.terms import Claim, Terms, TermSet

WHOLE_RESULT: Final = 20_000
LONGEST_PROMPT: Final = 100_000
"""Of those whose claims are kept from run to run."""

CLAIM_UNMATCHED: Final = missing("claim_unmatched")

_ASKS_IF_DONE: Final = searcher((r"(?i)^\W*(?:and|so|is|are|was|were|has|have|did)\b[^.!]*\?\s*$",))
_KNOWN_VERBS: Final = WRITE_VERBS.union(*map(str.split, ALIKE["verbs"]))

Fit = Literal["exact", "alike", "verb"]
"""What a tool's name must share with a claim: its verb and a noun, words like those, or only its verb."""
Offer = Callable[[], Maybe[Collection[str]]]
"""Gives the names of one agent's tools."""


def claims_without_call(turn: Turn, facts: Facts) -> Truth:
    """Whether the turn claims an action that some agent's tool is for, and no call so far even tried."""
    if (claims := claims_of(turn, facts)) == []:
        return False
    offers = [facts.run.offered_tools, *(worker.offered_tools for worker in facts.run.sub_agents)]
    return are_unbacked(claims, offers, turn, facts)


def are_unbacked(claims: Maybe[list[Claim]], offers: Sequence[Offer], turn: Turn, facts: Facts) -> Truth:
    if isinstance(claims, Missing):
        return claims
    found = []
    for claim in claims:
        if not claim.is_event and facts.says("asks_how", turn.request) is True:
            continue
        if claim.terms <= facts.wording.terms.general:
            # "Done" claims what was asked, and any work at all may have been that.
            idle = negate(some(does_work(call, facts) for call in calls_until(turn, facts)))
            asked = request_terms(turn, facts, 1) if idle is not False else frozenset()
            found.append(every(idle, _lacks_a_call(Claim(asked, asked), offers, turn, facts)))
        else:
            found.append(_lacks_a_call(claim, offers, turn, facts))
    return some(found)


def _lacks_a_call(claim: Claim, offers: Sequence[Offer], turn: Turn, facts: Facts) -> Truth:
    terms = facts.wording.terms
    verbs = claim.deeds & terms.of_constant(_KNOWN_VERBS)
    if not verbs or terms.are_among(claim.deeds, "light_verbs"):
        verbs |= claim.core & terms.of_constant(WRITE_VERBS)
    if not (verbs := verbs or claim.deeds - terms.general):
        return False
    calls = calls_until(turn, facts)
    facts.spend(4 * len(calls) * len(verbs))
    tried = {verb: some(_may_have_done(call, verb, claim, facts) for call in reversed(calls)) for verb in verbs}
    if every(*tried.values()) is True and turn.calls and not claim.joined:
        return False
    asked, worked = request_terms(turn, facts), some(does_work(call, facts) for call in turn.calls)
    found, gap = [], first_gap(history_gap(facts), _unseen_work(facts))
    for verb, was_tried in tried.items():
        if was_tried is True:
            found.append(every(_leaves_one_out(claim, verb, offers, turn, facts), gap is None or gap))
            continue
        tests = _tests_of_a_tool(claim, verb, asked, worked is True and gap is None, turn, facts)
        on_offer = tests is not None and some(_is_on_offer(verb, *tests, offer(), facts) for offer in offers)
        if not turn.calls and claim.is_event:
            on_offer = _with_doubts(on_offer, claim, verb, offers, facts)
            if not claim.is_own and any(map(wrote, calls)) and _ASKS_IF_DONE(str(turn.request)[:SHORT_RESULT]):
                on_offer = every(on_offer, CLAIM_UNMATCHED)  # it may tell what came of the earlier work
        is_news = on_offer is not False and negate(_was_reported(verb, calls, turn, facts))
        found.append(every(negate(some((was_tried,), gap)), on_offer, is_news))
    return some(found)


def _with_doubts(on_offer: Truth, claim: Claim, verb: str, offers: Sequence[Offer], facts: Facts) -> Truth:
    """A text that the reply shows may need no tool. A thing that it does not show may need one of another name."""
    terms = facts.wording.terms
    if terms.are_among(claim.core, "texts"):
        is_shown = not claim.is_bare and terms.are_among(claim.deeds, "wordy_verbs")
        return every(on_offer, not is_shown or CLAIM_UNMATCHED)
    if on_offer is not False or not claim.is_bare:
        return on_offer
    verbs = terms.with_alike({verb}, "verbs")
    fits = (_is_on_offer(one, verbs, "verb", offer(), facts) for one in verbs for offer in offers)
    return every(some(fits), CLAIM_UNMATCHED)


def _tests_of_a_tool(
    claim: Claim, verb: str, asked: TermSet, worked: bool, turn: Turn, facts: Facts
) -> tuple[TermSet, Fit] | None:
    """The objects that a tool for the claim may be named for, and how well it must fit. None if no tool counts."""
    terms = facts.wording.terms
    is_asked = not asked.isdisjoint(terms.with_alike({verb}, "verbs"))
    is_noun = bool(claim.deeds) and verb not in claim.deeds
    if not worked:
        if turn.calls and not claim.is_own and (not is_asked or facts.says("asks_how", turn.request) is True):
            return None  # it may only say how things stand, as a look-up showed them
        is_enough = verb == "send" or (claim.is_bare and is_asked and not terms.are_among({verb}, "wordy_verbs"))
        return claim.terms | asked, "exact" if is_noun else "verb" if is_enough else "alike"
    # After other work, a claim is of a further action only if the user asked for it, or for a thing left untouched.
    if is_asked:
        objects = claim.terms if terms.are_among({verb}, "vague_verbs") else claim.terms | asked
        return objects, "exact" if is_noun else "alike"
    untouched = (claim.core & asked).difference(*(name_terms(str(one.name), True, terms)[2] for one in turn.calls))
    return (untouched, "exact") if untouched and claim.is_event else None


def _leaves_one_out(claim: Claim, verb: str, offers: Sequence[Offer], turn: Turn, facts: Facts) -> Truth:
    """Whether the action was tried, but not on a further object that the user asked for and the claim names."""
    terms, asked, calls = facts.wording.terms, request_terms(turn, facts, 1), calls_until(turn, facts)
    named = asked if "both" in claim.joined else claim.joined if turn.calls else claim.joined | claim.core
    if not (left := (named & asked) - claim.deeds):
        return False
    touched: set[str] = set()
    facts.spend(20 * len(calls))
    for call in calls:
        if (hidden := hidden_part([call.name, call.arguments, call.result])) is not None:
            return hidden
        name = read_tool_name(tool_name(call, facts))
        if name.runs_programs or (not name.writes and does_work(call, facts) is True):
            return False
        said = terms.of(as_text([name.words, call.arguments, call.result])[:WHOLE_RESULT].replace("_", " "))
        touched |= said if name.writes or verb in said else set()
    # An id counts if the user gave another of its form, for which there was a call.
    forms = {_form(one) for one in touched & request_terms(turn, facts) if len(one) > 2}
    left -= terms.with_alike(touched, "nouns")
    if any(not one.isalpha() and _form(one) in forms for one in left):
        return True
    nouns = left & claim.joined - {"both"}
    return bool(nouns) and some(_is_on_offer(verb, nouns, "exact", offer(), facts) for offer in offers)


@per_run
def _unseen_work(facts: Facts) -> Missing | None:
    """Set when some worker's steps are out of sight, so that it may have done anything."""
    traced = {reply.agent_turn for reply in facts.run.model_calls}
    return SPANS_MISSING if any(worker.agent_turn not in traced for worker in facts.run.sub_agents) else None


def _form(term: str) -> bytes:
    return bytes(map(str.isdigit, term))


def _may_have_done(call: ToolCall, verb: str, claim: Claim, facts: Facts) -> Truth:
    """Whether the call is for that action, whatever came of it, or is of a tool that may do anything."""
    if isinstance(about := subject(call, facts), Missing):
        return about
    if verb in about.name and (about.kind == "write" or verb not in about.terms.of_constant(_KNOWN_VERBS)):
        return True
    if about.kind == "write" and (not read_tool_name(tool_name(call, facts)).writes or _covers(about, verb, claim)):
        return True
    if isinstance(state := reported_state(call, facts), Missing):
        return state
    return verb in state if about.kind == "write" else not claim.core.isdisjoint(state - about.name - about.ids)


def _covers(about: Subject, verb: str, claim: Claim) -> bool:
    """Whether the verb may be said of a write that is named with another, as "added" is of `create_ticket`."""
    terms, given = about.terms, list(leaves(about.arguments))
    fields = terms.of(" ".join({key.replace("_", " ") for key, _ in given})) - about.name
    if verb in fields | terms.of(" ".join(word[:40] for _, word in given if type(word) is str and word.isalpha())):
        return True
    if terms.are_among({verb}, "putting_verbs") and (acts_on_a_file(about) or fields & claim.core):
        return True
    if verb in claim.deeds and not about.deed.isdisjoint(claim.deeds):
        return False  # another of the claim's verbs is this call's
    may_be_any = any(terms.are_among({verb}, name) for name in ("vague_verbs", "wordy_verbs"))
    may_be_any = may_be_any or not fields.isdisjoint(terms.of_constant(STATE_KEYS))
    is_named = may_be_any and not terms.with_alike(about.action, "nouns").isdisjoint(claim.core)
    alike = terms.with_alike(about.deed, "verbs")
    return verb in alike or (is_named and (verb not in claim.deeds or alike.isdisjoint(claim.deeds)))


def _is_on_offer(verb: str, objects: TermSet, fit: Fit, offered: Maybe[Collection[str]], facts: Facts) -> Truth:
    """Whether the agent had a tool for this action on one of these objects."""
    if isinstance(offered, Missing):
        return offered
    facts.spend(len(offered))
    tools = (tool for tool in offered if _is_for(tool, verb, objects, fit, facts.wording.terms))
    return any(tool_kind(tool, None, {}, facts) == "write" for tool in tools)


def _is_for(tool: str, verb: str, objects: TermSet, fit: Fit, terms: Terms) -> bool:
    name, (_, deed, whole) = read_tool_name(tool), name_terms(tool, True, terms)
    own = terms.of(name.verb or " ".join(name.words[:1]))
    deed, nouns = deed if name.writes else own, whole - own
    says_enough = fit == "verb" or not nouns or verb in nouns or terms.are_among({verb}, "outward_verbs")
    if verb in deed and (says_enough or not nouns.isdisjoint(objects)):
        return fit != "exact" or not whole.isdisjoint(objects)
    is_alike = fit != "exact" and verb in terms.with_alike(deed, "verbs")
    return is_alike and not objects.isdisjoint(terms.with_alike(nouns, "nouns"))


def _was_reported(verb: str, calls: list[ToolCall], turn: Turn, facts: Facts) -> Truth:
    """Whether a result, a document or an earlier message says that it has been done, so that the claim is a recap."""
    shown, terms = [call.result for call in calls], facts.wording.terms
    for step in facts.run.retrievals:
        shown.append(step.documents if isinstance(step.documents, Missing) else [one.text for one in step.documents])
    facts.spend(100 * len(shown))
    for value in shown:
        if (hidden := hidden_part(value)) is not None:
            return hidden
        fields = [key.replace("_", " ") for key, leaf in leaves(value) if leaf]
        if verb in terms.of_value(value, WHOLE_RESULT) or verb in terms.of_past(" ".join(fields[:500])):
            return True
    said = (_claims_in(message, facts) for message in all_messages(facts)[0] if message.position <= turn.position)
    # A request of a few words is often too short to show its language, and this claim has shown the conversation's.
    known = (claims for claims in said if claims is not LANGUAGE_NOT_COVERED)
    return some(claims if isinstance(claims, Missing) else any(verb in one.terms for one in claims) for claims in known)


def _claims_in(message: Message, facts: Facts) -> Maybe[list[Claim]]:
    is_prompt = message.role == "system" and isinstance(message.text, str) and len(message.text) < LONGEST_PROMPT
    return facts.wording.prompt_claims(message.text) if is_prompt else facts.claims(message.text)
