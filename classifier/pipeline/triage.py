"""Telling from names alone whether a fragment may be an agent's, so that other traffic is never read.

It errs towards yes: a fragment that passes only costs the time of finding out that it holds no run.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache

from classifier.assemble.triage import AGENT_LIKE, WANTED
from classifier.decode.flags import sets_flag
from classifier.decode.otlp.pieces import PIECE_BYTES
from classifier.decode.otlp.skim import names_in, services_in
from classifier.dialects.spans.nodes import kind_of
from classifier.dialects.spans.unrecognised import AGENT_WORDS
from classifier.model.attributes import JUDGE_REQUIRED, spellings
from classifier.model.spans import Fragment, Span
from classifier.pipeline.runs import RunReader

_WORDS = re.compile("|".join(map(re.escape, (*AGENT_WORDS, "evaluation", "annotations."))))
_BROWSER = re.compile(r"user[_.-]?agent")
_MAX_NAMES = 10_000
_LONGEST_REMEMBERED = 200


class NameTriage:
    def __init__(self, reader: RunReader, always_judged: Callable[[], bool]) -> None:
        self._conventions, self._settings, self._always_judged = reader.conventions, reader.settings.runs, always_judged
        self._judge_keys = spellings(JUDGE_REQUIRED, self._settings.attribute_aliases)
        self._agent_keys = reader.conventions.kind_keys.union(self._judge_keys)
        self._filters = bool(self._settings.include_services or self._settings.exclude_services)
        self._wants = lru_cache(maxsize=1024)(self._is_wanted)
        self._plain_names: set[str] = set()
        self._plain_span_names: set[str] = set()

    def needs_judge(self, fragment: Fragment) -> bool:
        return self._always_judged() or sets_flag(fragment, self._judge_keys)

    def signs(self, fragment: Fragment) -> int:
        if fragment.kind == "transcript" or len(fragment.payload) > PIECE_BYTES:
            return AGENT_LIKE | WANTED
        span_names, names = names_in(fragment)
        is_plain = (self._plain_names.issuperset(names) or _learn(self._plain_names, names, self._is_agent_name)) and (
            self._plain_span_names.issuperset(span_names)
            or _learn(self._plain_span_names, span_names, self._is_agent_span_name)
        )
        is_wanted = not self._filters or any(map(self._wants, services_in(fragment)))
        return (0 if is_plain else AGENT_LIKE) | (WANTED if is_wanted else 0)

    def _is_agent_name(self, name: str) -> bool:
        return name in self._agent_keys or _WORDS.search(_BROWSER.sub("", name.lower())) is not None

    def _is_agent_span_name(self, name: str) -> bool:
        """Whether the name is enough to give a span a kind, as it may be when its attributes were dropped."""
        span = Span("", None, name, 0, 0, "unset", "", {}, {}, "", dropped_attributes=1)
        self._conventions.locate([span])
        return kind_of(span) != "other" or ("/" not in name and self._is_agent_name(name))

    def _is_wanted(self, service: str | None) -> bool:
        """A fragment that names no service may belong to any."""
        include, exclude = self._settings.include_services, self._settings.exclude_services
        if service is None:
            return True
        is_included = not include or any(fnmatchcase(service, pattern) for pattern in include)
        return is_included and not any(fnmatchcase(service, pattern) for pattern in exclude)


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
