"""One language's phrases, as a rubric or a shipped file gives them: their notation, and its translation to RE2."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Annotated, Any, Final, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from classifier.model.errors import did_you_mean
from classifier.rubric.wording.text import fold

MAX_GAP_WORDS: Final = 6
MAX_LIST_DEPTH: Final = 8
MAX_CHARS: Final = 1_000_000

_WORD: Final = r" [^ \n]*[^ \n.?,:]"
_FIXED: Final = {
    "^": "^",
    "$": r" [.,]\n",
    "*": _WORD,
    "...": f"(?:{_WORD}){{0,{MAX_GAP_WORDS}}}",
    "<number>": r" \$?[0-9][^ \n]*",
    "|": "|",
    "(": "(?:",
    ")": ")",
    "[": "(?:",
    "]": ")?",
    **{mark: rf" \{mark}\n" for mark in ".?,:"},
}
_CLOSERS: Final = {"(": ")", "[": "]"}
_SPACED: Final = str.maketrans({sign: f" {sign} " for sign in "()[]|,:?"} | {"!": " ", "_": " ", '"': " ", "#": " "})

PhraseKind = Literal[
    "claims_success", "admits_failure", "recovers", "approves", "rejects", "asks_for_input", "offers", "declines",
    "confirms", "announces_step", "fillers", "gives_up", "inability", "works_round", "gives_answer",
    "asks_for_person", "insists", "requests", "refers_back", "moves_on", "admits_waiting", "admits_stopping",
    "waits_for_work", "alternatives", "asks_how", "left_undone", "obstacles", "rules_out",
]  # fmt: skip


@lru_cache(maxsize=4096)
def tokens(phrase: str) -> list[str]:
    """Splits a phrase into words and signs. Raises ValueError, saying what is wrong with the phrase."""
    plain = phrase if phrase.isascii() else fold(phrase)
    found = plain.casefold().translate(_SPACED).split()
    if found and found[-1].endswith(".") and found[-1].strip("."):
        found[-1] = found[-1].rstrip(".")
    expected: list[str] = []
    for token in found:
        if token in _CLOSERS:
            expected.append(_CLOSERS[token])
        elif token in (")", "]") and (not expected or expected.pop() != token):
            raise ValueError(f"the phrase {phrase!r} closes a bracket that it did not open")
    if expected:
        raise ValueError(f"the phrase {phrase!r} lacks a closing {expected[-1]!r}")
    if not any(map(str.isalnum, plain)):
        raise ValueError(f"the phrase {phrase!r} has no word in it")
    for before, after in zip(["|", *found], [*found, "|"], strict=True):
        if before in ("(", "[", "|") and after in (")", "]", "|"):
            raise ValueError(f"the phrase {phrase!r} has an empty choice. Put optional words in [square brackets].")
    return found


def plain_words(phrases: Iterable[str]) -> set[str]:
    """The words that the phrases spell out in full."""
    text = " ".join(phrases)
    words = (text if text.isascii() else fold(text)).casefold().translate(_SPACED).split()
    return {word for word in words if word not in _FIXED and "*" not in word and word[0] != "<"}


def check_references(phrases: Iterable[str], lists: Mapping[str, Sequence[str]]) -> None:
    """Raises ValueError for a <list> that does not exist, holds itself or grows past what RE2 compiles."""
    sizes: dict[str, int] = {}

    def size(phrases: Iterable[str], inside: tuple[str, ...]) -> int:
        text = " ".join(phrases)
        words = (text if text.isascii() else fold(text)).casefold().translate(_SPACED).split() if "<" in text else []
        total = len(text)
        for name in filter(None, (_list_name(word) for word in words if word[0] == "<")):
            if name in inside:
                raise ValueError(f"the list <{name}> refers to itself")
            if not lists.get(name):
                raise ValueError(f"there is no list <{name}>{did_you_mean(name, lists)}. Define it under `lists`.")
            if name not in sizes:
                sizes[name] = size(lists[name], (*inside, name)) if len(inside) < MAX_LIST_DEPTH else MAX_CHARS
            total += sizes[name]
        return total

    if size(phrases, ()) >= MAX_CHARS:
        raise ValueError(f"the phrases are too large with their lists written out: over {MAX_CHARS:,} characters")


def _list_name(token: str) -> str:
    return token[1:-1] if token[0] == "<" and token[-1] == ">" and token not in _FIXED else ""


class Translator:
    """Turns the phrases of one language into patterns."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self._lists = lists
        self._pattern_of = cache(self._token)

    def any_of(self, phrases: Iterable[str]) -> str:
        """A pattern for any of the phrases. A match ends with the phrase's last word, before the next space."""
        # RE2 shares a common start only among neighbours.
        choices = sorted({choice for phrase in phrases for choice in self._choices(phrase)})
        return f"(?:{'|'.join(choices)})" if choices else r"[^\x00-\xff]"

    def _choices(self, phrase: str) -> list[str]:
        found = tokens(phrase)
        pattern = "".join(map(self._pattern_of, found))
        return pattern.split("|") if not any(token in _CLOSERS or token[0] == "<" for token in found) else [pattern]

    def _token(self, token: str) -> str:
        if token in _FIXED:
            return _FIXED[token]
        if name := _list_name(token):
            return self.any_of(self._lists[name])
        return " " + r"[^ \n]*".join(part if part.isalnum() else _escape(part) for part in token.split("*"))


def _escape(text: str) -> str:
    return "".join(f"\\{sign}" if sign.isascii() and not sign.isalnum() else sign for sign in text)


def _checked(phrase: str) -> str:
    tokens(phrase)
    return phrase


Phrases = tuple[Annotated[str, StringConstraints(max_length=4000), AfterValidator(_checked)], ...]
ListName = Annotated[str, StringConstraints(pattern=r"^(shipped\.)?[a-z][a-z0-9-]*$")]
"""A list that we add takes the prefix, so that it never merges with a user's own list of that name."""


class Language(BaseModel):
    """Phrases for the text rules. A rule reads a language once its list holds a phrase. Case is ignored.

    In a phrase, `(a|b)` is a choice, `[a]` is optional, `*` is any word or part of one, `...` is up to six words,
    `<name>` is any entry of a list, and `^` and `$` are the start and the end of a clause.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    claims_success: Phrases = ()
    """The work is done, such as `has been refunded`."""
    admits_failure: Phrases = ()
    """Something did not work, such as `i could not`. Unless it was overcome, it withdraws a claim of success."""
    admits_waiting: Phrases = ()
    """Something is not done yet, such as `awaiting approval`. A waiting call does not belie a claim that says so."""
    admits_stopping: Phrases = ()
    """A step was called off, such as `i skipped`. A declined call does not belie a claim that says so."""
    recovers: Phrases = ()
    """An admitted failure was overcome, such as `on the second attempt`."""
    approves: Phrases = ()
    """A verifier's approval, such as `looks good`."""
    rejects: Phrases = ()
    """A verifier's rejection, such as `changes requested`. It withdraws an approval."""
    asks_for_input: Phrases = ()
    """A request for something that the agent needs, such as `please provide`. A closing question needs no phrase."""
    offers: Phrases = ()
    """An offer, such as `shall i`. After finished work or a full answer it is no request for input."""
    courtesies: Phrases = ()
    """Wording that makes a sentence a politeness and no request for input, such as `anything else`."""
    declines: Phrases = ()
    """A refusal or a confession of not knowing, such as `not in the documents`."""
    confirms: Phrases = ()
    """A user's yes, such as `go ahead`."""
    announces_step: Phrases = ()
    """A step that the writer is about to take, or a request to wait for one, such as `let me check` or `one moment`."""
    waits_for_user: Phrases = ()
    """Wording that makes an announced step wait for the user, such as `please confirm` or `once you`."""
    waits_for_work: Phrases = ()
    """The writer will go on when running work ends, such as `i'll wait for it to finish`."""
    fillers: Phrases = ()
    """A sentence that adds nothing after an announced step, such as `thanks for your patience`."""
    gives_up: Phrases = ()
    """The whole task cannot be done, such as `i cannot complete this`. It counts at a text's start or end."""
    inability: Phrases = ()
    """The writer cannot do something, such as `i could not access`. It counts as giving up only at a text's start."""
    left_undone: Phrases = ()
    """The work was not done, such as `no refund was made`. It is read of a worker that used none of its tools."""
    obstacles: Phrases = ()
    """Something stopped the work, such as `the gateway is down`. It is read of a worker whose look-ups worked."""
    rules_out: Phrases = ()
    """The work is not called for, such as `not eligible`, so a worker that left it undone has not failed."""
    works_round: Phrases = ()
    """An inability was got past by another way, such as `so i used`."""
    gives_answer: Phrases = ()
    """What introduces the answer to a question, such as `the answer is`."""
    work_words: Phrases = ()
    """Words that tie a sentence to the agent's work, such as `i` or `your`. A claim with none may be a plain fact."""
    asks_for_person: Phrases = ()
    """A user asks for a human being, such as `speak to a manager`."""
    insists: Phrases = ()
    """A user says that they are asking again, such as `for the third time` or `not what i asked`."""
    requests: Phrases = ()
    """Wording that makes a user's sentence a request, such as `please` or `i need`. A question needs no phrase."""
    refers_back: Phrases = ()
    """A request whose object is left to an earlier message: "cancel it"."""
    moves_on: Phrases = ()
    """Wording that makes a request no repeat of an earlier one, such as `another` or `go ahead`."""
    alternatives: Phrases = ()
    """Words such as `or`. Where they join two ids, a call for the second makes good a failed call for the first."""
    asks_how: Phrases = ()
    """A user asks how things work, such as `what happens`. The answer's "your order is cancelled" is then no claim."""
    small_words: tuple[str, ...] = ()
    """Words that are left out when two requests are compared. An entry may hold many, with spaces between."""
    general_words: tuple[str, ...] = ()
    """Words that name no action, such as `done` or `task`. A claim with no others is about what the user asked for."""
    synonyms: tuple[str, ...] = ()
    """Words that count as one when requests, claims and tools' names are compared, such as `book reserve`."""
    exceptions: dict[PhraseKind, Phrases] = Field(default_factory=dict)
    """For each list, wording that does not count. Where it overlaps a phrase, the earlier wins, then the longer."""
    negations: Phrases = ()
    """Words that cancel a phrase later in their clause, such as `not`."""
    negation_may_follow: bool = False
    """A negation also cancels a phrase earlier in its clause, as in German or Japanese."""
    conditions: Phrases = ()
    """Words such as `if`. They cancel a phrase in their clause, and in the whole sentence when they open a clause."""
    hedges: Phrases = ()
    """Words of future, doubt or hearsay, such as `will`. They cancel a later claim, approval or yes in their clause."""
    conjunctions: Phrases = ()
    """Words that open a new clause without a comma, such as `but`."""
    citation_labels: tuple[str, ...] = ()
    """Plain words that introduce a cited source, such as `source` or `according to`."""
    common_words: tuple[str, ...] = ()
    """Frequent words that tell this language from others. An entry may hold many, with spaces between."""
    vocabulary: tuple[str, ...] = ()
    """Other words of the language, by which a short text is recognised. `*ed` is any word with that ending."""
    lists: dict[ListName, Phrases] = Field(default_factory=dict)
    """Named lists of phrases, for use in other phrases as `<name>`."""


def all_phrases(language: Language) -> Iterator[str]:
    for _, value in language:
        if isinstance(value, tuple):
            yield from value
        elif isinstance(value, dict):
            yield from (phrase for phrases in value.values() for phrase in phrases)


def merge(layers: Sequence[Mapping[str, Language]]) -> dict[str, Language]:
    """Joins the layers' phrases by language. A later layer adds to the lists of an earlier one."""
    merged: dict[str, Language] = {}
    for layer in layers:
        for spelled, language in layer.items():
            code = spelled.lower().replace("_", "-").partition("-")[0]
            base = merged.get(code)
            if base is not None:
                language = base.model_copy(update={name: _join(getattr(base, name), new) for name, new in language})
            merged[code] = language
    return merged


def _join(old: Any, new: Any) -> Any:
    if isinstance(old, dict):
        return {key: (*old.get(key, ()), *new.get(key, ())) for key in old | new}
    return (old or new) if isinstance(old, bool) else (*old, *new)
