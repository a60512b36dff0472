"""Telling from names alone whether a fragment may be an agent's, so that other traffic is never read.

It errs towards yes: a fragment that passes only costs the time of finding out that it holds no run.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from classifier.assemble.plain import AGENT_LIKE, MAY_BE_A_RUN, WANTED
from classifier.decode.otlp.pieces import PIECE_BYTES
from classifier.decode.otlp.skim import names_in, services_in, sets_flag
from classifier.decode.reading import read_short
from classifier.dialects.spans.nodes import kind_of
from classifier.dialects.spans.span_tree import link, unlink
from classifier.dialects.spans.unrecognised import AGENT_WORDS
from classifier.dialects.stacks import stacks_of
from classifier.model.attributes import JUDGE_REQUIRED, spellings
from classifier.model.spans import Fragment, Span
from classifier.pipeline import Pipeline

_FEEDBACK_WORDS = ("evaluation", "annotations.")
_STEP_WORDS = ("finishreason", "stopreason", "put.messages", "put_messages")
_WORDS = re.compile("|".join(map(re.escape, (*AGENT_WORDS, *_STEP_WORDS, *_FEEDBACK_WORDS))))
_BROWSER = re.compile(r"user[_.-]?agent")
_MAX_NAMES = 10_000
_LONGEST_REMEMBERED = 200
_FEEDBACK_SIGNS = (b"evaluation.", b"annotation.", b"EVALUATOR", b"evaluator")


def may_hold_feedback(fragment: Fragment) -> bool:
    return any(sign in fragment.payload for sign in _FEEDBACK_SIGNS)


class NameTriage:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline, self._conventions, settings = pipeline, pipeline.conventions, pipeline.settings.runs
        self._judge_keys = spellings(JUDGE_REQUIRED, settings.attribute_aliases)
        self._agent_keys = self._conventions.kind_keys.union(self._judge_keys)
        stacks = stacks_of(self._conventions).all
        self._telling_scopes = self._conventions.scopes.union(*(stack.scopes for stack in stacks if stack.traits.kinds))
        """Under these, any name or value may give a span its kind."""
        self._filters = bool(settings.include_services or settings.exclude_services)
        self._wants = lru_cache(maxsize=1024)(lambda service: service is None or pipeline.wants(service))
        self._plain_names: set[str] = set()
        self._plain_span_names: set[str] = set()

    def needs_judge(self, fragment: Fragment) -> bool:
        parameters = self._pipeline.rubric.parameters
        return not parameters.judge_later and (parameters.judge_required or sets_flag(fragment, self._judge_keys))

    def scope_needs_judge(self, fragments: Callable[[], list[Fragment]]) -> bool:
        pipeline, rubric = self._pipeline, self._pipeline.rubric
        try:
            runs = pipeline.runs(pipeline.trace(fragments()))[0] if rubric.some_scope_requires_judge else ()
            return any(each.judge_required and not each.judge_later for each in map(rubric.parameters_for, runs))
        except Exception:
            return False  # It is rejected when it closes.

    def signs(self, fragment: Fragment) -> int:
        if fragment.kind == "transcript" or len(fragment.payload) > PIECE_BYTES:
            return MAY_BE_A_RUN
        is_wanted = not self._filters or any(map(self._wants, services_in(fragment)))
        if self._is_plain(fragment):
            return WANTED if is_wanted else 0
        # Feedback on a wanted run may come from any service.
        return MAY_BE_A_RUN if is_wanted or may_hold_feedback(fragment) else AGENT_LIKE

    def _is_plain(self, fragment: Fragment) -> bool:
        scopes, span_names, names = names_in(fragment)
        return (
            (self._plain_names.issuperset(names) or _learn(self._plain_names, names, self._is_agent_name))
            and (
                self._plain_span_names.issuperset(span_names)
                or _learn(self._plain_span_names, span_names, self._is_agent_span_name)
            )
            and (self._telling_scopes.isdisjoint(scopes) or not self._has_a_kind(fragment))
        )

    def _has_a_kind(self, fragment: Fragment) -> bool:
        """Asks the real reader, since a scope such as Logfire's has web spans too."""
        spans = read_short(Fragment(fragment.trace_id, "spans", fragment.payload, 0, False, None))
        nodes = link(spans, self._conventions)
        found = any(node.kind != "other" for node in nodes)
        unlink(nodes)
        return found

    def _is_agent_name(self, name: str) -> bool:
        return name in self._agent_keys or _WORDS.search(_BROWSER.sub("", name.lower())) is not None

    def _is_agent_span_name(self, name: str) -> bool:
        """Whether the name is enough to give a span a kind, as it may be when its attributes were dropped."""
        span = Span("", None, name, 0, 0, "unset", "", {}, {}, "", dropped_attributes=1)
        is_named = name in self._conventions.span_names
        return is_named or kind_of(span) != "other" or ("/" not in name and self._is_agent_name(name))


def _learn(plain: set[str], names: list[str], is_agents: Callable[[str], bool]) -> bool:
    """Whether all the names are plain. Those found so are added to `plain`."""
    if len(plain) > _MAX_NAMES:
        plain.clear()
    for name in names:
        if name not in plain:
            if is_agents(name):
                return False
            if len(name) <= _LONGEST_REMEMBERED:
                plain.add(name)
    return True
