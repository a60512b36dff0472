"""What a tool's name, or a shell command, says of the work that a call does. The readers and the rules both ask."""

import re
from itertools import pairwise
from typing import Any, Final, Literal, NamedTuple

from classifier.model.caching import by_name
from classifier.model.missing import Maybe
from classifier.model.tables import table_beside

ToolKind = Literal["read", "write", "neither"]
"""`neither` is for thinking, calculating, talking to the user, handing over and ending the run."""

NAME_CHARS: Final = 200
COMMAND_CHARS: Final = 2000

_WORD: Final = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TABLE: Final = table_beside(__file__)
WORDS: Final = {name: frozenset(words.split()) for name, words in _TABLE.items() if type(words) is str}
ALIKE: Final[dict[str, list[str]]] = {kind: _TABLE[f"alike_{kind}"] for kind in ("verbs", "nouns")}
_KIND_OF_VERB: Final[dict[str, ToolKind]] = {
    verb: kind for kind, own in _TABLE["verbs"].items() for verb in own.split()
}
WRITE_VERBS: Final = WORDS["weak_verbs"].union(_TABLE["verbs"]["write"].split())
_READ_PAIRS: Final = frozenset(
    {("select", "rows"), *(("open", noun) for noun in ("page", "url", "link", "file", "document"))}
)
_RUNS_PROGRAMS: Final = re.compile(
    r"(?:^| )(?:(?:ba|z|power)?sh(?:ell)?|terminal|cmd|command|exec|python|ipython|repl|interpreter|script|pytest"
    r"|(?:run|execute) ?(?:code|tests?|cell)|code ?execution|(?<=. )process|process$)(?:$| )"
)
_CHECKS: Final = re.compile(r"eval|judge|grade|test|verif|check|valid|score")

_RUNNER: Final = r"(?:cargo|go|npm|yarn|pnpm|bun|deno|mvnw?|gradlew?|dotnet|make|just|swift|mix|bazel|rake|manage\.py)"
_PURPOSES: Final = {
    "test": rf"py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|(?<=/)test"
    rf"|[\w-]*tests?(?:_\w+)?\.(?:py|sh)|{_RUNNER}(?: \S+){{0,3}}? (?:test|verify|nextest)|make check",
    "lint": rf"ruff|mypy|pyright|eslint|flake8|pylint|{_RUNNER}(?: run)? (?:lint|clippy|vet|typecheck)",
    "build": rf"c?make|ninja|tsc|gcc|g\+\+|clang|javac|rustc|mvnw?|gradlew?|build\.sh|(?:{_RUNNER}|docker)(?: run)? "
    r"(?:build|check|compile|package)",
    "install": r"\S+(?: -\S+)* (?:install|add(?<!git add))",
    "commit": r"git commit",
    "push": r"(?:git|docker) push",
    "merge": r"(?:git|gh pr) (?:merge|rebase)",
    "deploy": r"\S*deploy\S*|\S+(?: run)? deploy|(?:kubectl|terraform|helm|pulumi) (?:apply|upgrade|rollout|up)",
    "publish": r"\S+ (?:publish|upload)",
    "migrate": r"\S+ (?:db:)?migrate|alembic upgrade",
    "delete": r"rm|rmdir|\S+ delete",
    "move": r"mv",
    "copy": r"cp|scp|rsync",
}
"""By purpose, how a command for it begins."""
CHECK_PURPOSES: Final = frozenset({"test", "lint", "build"})
_COMMAND: Final = re.compile(
    r"(?:^|[;&|(\n]) *(?:(?:\w+=\S*|sudo|time|timeout \S+|npx|(?:uv|poetry) run|bundle exec|\S*python[\d.]*(?: -m)?"
    r"|(?:ba)?sh(?: -l?c)?) +['\"]?){0,6}(?:\S*/)?(?:"
    + "|".join(f"(?P<{purpose}>{pattern})" for purpose, pattern in _PURPOSES.items())
    + r")(?![\w.-])"
)
_SCRIPT: Final = re.compile(r"(?:^|[;&|\n]) *(?:\./|(?:\S*/)?(?:python[\d.]*|node|ruby|perl|(?:ba)?sh|curl|psql)\b)")


class ToolName(NamedTuple):
    words: tuple[str, ...]
    """In lower case, without its server's name."""
    kind: ToolKind | None
    """None where no word of it says."""
    verb: str | None
    writes: bool
    """Its name says that it changes something, if only by a word that may also be a noun."""
    checks: bool
    """It judges something, so a "no" is its answer and not its failure."""
    runs_programs: bool

    def is_own_verb(self, word: str) -> bool:
        """Whether the word is a form of its verb, as "rejected" is for `reject_request`."""
        return self.verb is not None and word.lower().startswith(self.verb[:5].removesuffix("e").removesuffix("y"))


@by_name
def read_tool_name(name: Maybe[str]) -> ToolName:
    """The first known verb decides, as in `shop.getOrder`. With none, a closing noun such as `status` marks a read."""
    name = name[:NAME_CHARS] if type(name) is str else ""  # a hidden name says nothing
    words = tuple(word.lower() for word in _WORD.findall(name.rpartition("__")[2]))
    pairs, spaced = set(pairwise(words)), " ".join(words)
    verb = next((word for word in words if word in _KIND_OF_VERB), None)
    kind = _KIND_OF_VERB[verb] if verb else "read" if words and words[-1] in WORDS["read_nouns"] else None
    if not pairs.isdisjoint({("check", "in"), ("check", "out"), ("or", "create")}):
        kind = "write"
    elif not pairs.isdisjoint(_READ_PAIRS):
        kind = "read"
    elif kind is None and words and words[0] in WORDS["leading_verbs"] and words[-1] in WORDS["records"]:
        kind, verb = "write", words[0]
    elif kind is None:
        verb = next((word for word in words if word in WORDS["weak_verbs"]), None)
    writes = kind == "write" or (kind is None and verb is not None)
    runs_programs = not writes and _RUNS_PROGRAMS.search(spaced) is not None
    return ToolName(words, kind, verb, writes, not writes and _CHECKS.search(spaced) is not None, runs_programs)


def command_in(arguments: Any) -> str:
    """The shell command among a call's arguments, up to any text that it is fed; "" with none."""
    if type(arguments) is dict:
        arguments = next(filter(None, map(arguments.get, ("command", "cmd", "commands", "script", "keystrokes"))), "")
    if type(arguments) is list:
        arguments = " ".join(part for part in arguments[:64] if type(part) is str)
    return arguments[:COMMAND_CHARS].partition("<<")[0] if type(arguments) is str else ""


def runs_script(command: str) -> bool:
    """Whether a shell command runs a program of the agent's own choosing, which may do anything."""
    return _SCRIPT.search(command) is not None


def purposes_of(command: str) -> frozenset[str]:
    """What a shell command is for, such as `test` or `push`. One that only looks around has no purpose."""
    return frozenset(str(match.lastgroup) for match in _COMMAND.finditer(command))
