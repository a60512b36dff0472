"""Finding which ATIF files make one run. Any file may continue another, so all are set aside until the input ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath, PurePosixPath
from typing import IO, Any

import msgspec

from classifier.decode.fields import section, text
from classifier.decode.formats.atif import SUB_AGENT_FILES, continuation_index, sub_agent_references
from classifier.decode.jsontext import check_depth

_COMPRESSION = re.compile(r"\.(gz|zstd?)$")
_CONTINUATION = re.compile(r"-cont-[0-9]+$")
_MAX_NESTED_FILES = 16


@dataclass(slots=True, eq=False)
class _Part:
    where: str
    folder: PurePath
    name: str
    session: str
    agent: str
    index: int
    continued_in: str
    sub_agents: list[tuple[str, str, bool]]
    """The path and session of each, and whether the agent started it. The harness's own only write summaries."""
    offset: int
    size: int
    started: dict[str, "_Part"] = field(default_factory=dict)
    """The first file of each sub-agent that its agent started, by the path that refers to it."""

    def names_of(self, reference: str) -> set[str]:
        """A file that was renamed with a prefix still refers to its fellows by their old names."""
        return {reference, self.name.partition("trajectory")[0] + reference}


class AtifRuns:
    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._parts: list[_Part] = []

    def add(self, trajectory: dict[str, Any], path: PurePath, where: str) -> None:
        check_depth(trajectory)
        encoded = msgspec.json.encode(trajectory)
        sub_agents = [
            (text(reference, "trajectory_path"), text(reference, "session_id"), step.get("source") == "agent")
            for step, _, reference in sub_agent_references(trajectory)
        ]
        part = _Part(
            where,
            path.parent,
            _file_name(path.name),
            text(trajectory, "session_id"),
            text(section(trajectory, "agent"), "name"),
            continuation_index(trajectory),
            _file_name(text(trajectory, "continued_trajectory_ref")),
            sub_agents,
            self._scratch.tell(),
            len(encoded),
        )
        self._scratch.write(encoded)
        self._parts.append(part)

    def runs(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Where each run starts, and its files in order. A sub-agent's file is no run of its own."""
        by_name: dict[tuple[PurePath, str], list[_Part]] = {}
        by_place: dict[tuple[PurePath, str, str, int], list[_Part]] = {}
        for part in self._parts:
            by_name.setdefault((part.folder, part.name), []).append(part)
            by_place.setdefault(_place(part, part.index), []).append(part)

        def named(part: _Part, reference: str) -> list[_Part]:
            names = sorted(part.names_of(reference), key=len, reverse=True)
            return [other for name in names for other in by_name.get((part.folder, name), ()) if other is not part]

        following: dict[_Part, _Part] = {}
        claimed: set[_Part] = set()
        for part in self._parts:
            for path, session, by_agent in part.sub_agents:
                # Since ATIF 1.7 a session is no key, and a sub-agent may leave its own out.
                files = [one for one in named(part, _file_name(path)) if not session or one.session in (session, "")]
                claimed.update(files)
                if files and by_agent:
                    part.started[path] = files[0]
            if part.continued_in:
                candidates = named(part, part.continued_in)[:1] or by_place.get(_place(part, part.index + 1), [])
                if len(candidates) == 1:
                    following[part] = candidates[0]
        claimed.update(following.values())

        # Files that claim each other in a ring would otherwise all go unread.
        reached: set[_Part] = set()
        for start in self._parts:
            if start not in claimed:
                yield start.where, self._load_run(start, following, reached)
        for start in following:
            if start not in reached and start in following.values():
                yield start.where, self._load_run(start, following, reached)

    def _load_run(
        self, start: _Part, following: dict[_Part, _Part], reached: set[_Part], depth: int = 0
    ) -> list[dict[str, Any]]:
        chain = {start: None}
        part = start
        while part in following and following[part] not in chain:
            part = following[part]
            chain[part] = None
        reached.update(chain)
        loaded = [self._load(part) | {SUB_AGENT_FILES: {}} for part in chain]
        for part, trajectory in zip(chain, loaded, strict=True):
            for path, first in part.started.items():
                if first not in reached and depth < _MAX_NESTED_FILES:
                    trajectory[SUB_AGENT_FILES][path] = self._load_run(first, following, reached, depth + 1)
        return loaded

    def _load(self, part: _Part) -> Any:
        self._scratch.seek(part.offset)
        return msgspec.json.decode(self._scratch.read(part.size))


def _place(part: _Part, index: int) -> tuple[PurePath, str, str, int]:
    return part.folder, _CONTINUATION.sub("", part.session), part.agent, index


def _file_name(reference: str) -> str:
    return _COMPRESSION.sub("", PurePosixPath(reference.replace("\\", "/")).name.lower())
