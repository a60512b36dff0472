"""What a tool's own words say came of its call, where no flag or field does.

These are English. A short result that is not has an unknown outcome, and so has a write that shows no sign either way.
"""

import re
from collections.abc import Iterable
from typing import Final, Literal

from classifier.dialects.content.words import meaning
from classifier.model.tools import ToolName

Reading = Literal["ok", "failed", "unknown"]

SHORT_TEXT: Final = 400
OUTPUT_TAIL: Final = 600


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_PERSON: Final = r"(?:user|human|operator|reviewer|approver|admin(?:istrator)?|manager|supervisor)"
_SAID_NO: Final = r"(?:declined|rejected|denied|refused|disallowed|vetoed|not approved)"
_DECLINED: Final = _pattern(
    rf"\b{_PERSON} (?:has |explicitly )?(?:{_SAID_NO}|cancell?ed(?= th| it| ex)|skipped|aborted|said no|dismissed"
    r"|(?:does|did) ?n[o']t (?:want to (?:proceed|take)|approve|allow|grant|confirm|consent)|chose not)"
    rf"|^\W*(?:the )?{_PERSON} cancell?ed\W*$|^\W*not approved\W*$"
    rf"|\b(?:{_SAID_NO}|cancell?ed|skipped)(?:[ _]by[ _](?:the |an? )?{_PERSON})\b"
    rf"|\b(?:{_SAID_NO}|blocked|prevented|not (?:allowed|permitted))[ _](?:by|due to|under)[ _](?!cors|robots)"
    r"(?:[\w'-]+ ){0,3}(?:polic(?:y|ies)|guardrails?|hook|permission (?:rules?|settings))\b"
    r"|\b(?:policy|guardrail) (?:denied|blocked|rejected|forbids|prohibits|does ?n[o']t (?:allow|permit))"
    rf"|\b(?:approval|consent|confirmation) (?:request )?(?:was )?(?:{_SAID_NO}|not (?:given|granted))"
    rf"|^(?:error: )?(?:the |this )?(?:tool (?:call|use)|(?:tool )?execution)[ -](?:was |is )?{_SAID_NO}\W*$"
    r"|^permission (?:to use|for this tool use)[^\n]{0,200} (?:has been|was) denied"
)
_ASSENT: Final = r"(?:approval|confirmation|consent|sign-?off|review)"
_WAITING: Final = _pattern(
    rf"\b(?:requires?|needs?|awaits?|awaiting|pending|waiting (?:for|on)|(?:held|queued|paused|on hold) (?:for|until)"
    rf"|(?:sent|submitted|forwarded|routed)(?: \w+){{0,3}} for)"
    rf"(?: [\w'-]+){{0,3}} (?:{_ASSENT}|(?:user|human|further|your) input)\b"
    rf"|\b(?:{_ASSENT}|(?:user|human) input) (?:is )?(?:required|needed|pending|requested)\b"
    rf"|\bwaiting (?:for|on) (?:the |an? )?{_PERSON}|\bmust (?:first )?be approved|\bplease (?:confirm|approve)\b"
    r"|\b(?:awaiting|pending|waiting (?:for|on))(?: \w+){0,3} (?:auth\w+|sign[ -]?in|log[ -]?in)"
    r"|\b(?:sign[ -]?in|log[ -]?in|authori[sz](?:e|ation)|authenticat(?:e|ion)|connect your)\b[^\n]{0,120}"
    r"\b(?:at|visit\w*|open\w*|link|here|url|via|go to)\b[^\n]{0,40}https?://(?!\S*(?:docs|developer|help|errors?)\b)"
    r"|\b(?:visit|open|follow|click)\b[^\n]{0,200} to (?:sign[ -]?in|log[ -]?in|authori[sz]e|authenticate|grant)"
)
_NOT_WAITING: Final = _pattern(r"(?:\bno|\bnot|n't|\bwithout|no longer)(?: \w+){0,2} $")
_WAITING_STATUS: Final = _pattern(
    rf"(?:pending|awaiting|needs?|requires?|waiting(?: for| on)?|held for)(?: \w+)? "
    rf"(?:{_ASSENT}|input|action|auth\w*|log ?in|sign ?in|user|human)"
    rf"|(?:task state )?(?:\w+ )?(?:{_ASSENT}|input|action|auth\w*|log ?in|sign ?in) (?:required|needed|pending)"
)
_CUT_OFF: Final = _pattern(
    r"^\W*(?:(?:the )?(?:sub-?)?agent|worker)\b[^.\n]{0,40}\b(?:stopped|reached|hit|exceeded|ran out|cut off)\b"
    r"[^.\n]{0,40}\b(?:limit|max\w*|turns|steps|iterations|budget)"
    r"|^\W*(?:reached (?:the )?)?max(?:imum)?[ _](?:number of )?(?:turns|steps|iterations)\b"
)

_COMPLAINT: Final = _pattern(
    r"\bnot (?:provided|specified|supplied|given)\W*$|\bmust be one of\b|\bplease choose (?:from|one)"
    r"|^\W*missing (?:required|mandatory)|\bis not a (?:valid|known|registered) (?:tool|function)"
    r"|^\W*(?:(?:permission|access) denied|unauthori[sz]ed\W*$|refusing to|rate limit (?:exceeded|reached))"
    r"|\b(?:\w+_\w+|parameter|argument|field) (?:is|are) (?:required|missing|invalid|not valid)\b"
    r"|\bnothing (?:was|has been) (?:changed|done|saved|written|sent)\b"
)
"""What any tool may say of a request that it turns down, and none says as its data."""
_NO_SUCH_TOOL: Final = _pattern(r"\S{1,100} is not a (?:valid|known|registered) (?:tool|function)\b")
"""The framework's own words, however long the list of tools after them, and whatever kind of tool the name suggests."""
_BAD_VALUE: Final = _pattern(r"\bnot (?:a )?valid\b|^\W*(?:invalid|missing) \w|\byou (?:are not|do not have) \w+")
_REFUSAL: Final = _pattern(
    r"\b(?:not|cannot|unable|never|nothing|no (?:such|longer|permission|access|changes?"
    r"|\w+ (?:found|with|named|exists|left|available|matche\w+|provided|specified))|invalid|incorrect"
    r"|missing|unknown|unrecogni[sz]ed|required|must|refus\w+"
    r"|rejected|denied|declined|fail(?:ed|ure)|unsuccessful|insufficient|exceed\w+|expired|locked|unsupported|sorry"
    r"|unavailable|unreachable|forbidden|unauthori[sz]ed|prohibited|ineligible|read-only|timed? ?out|aborted|conflicts?"
    r"|blocked|throttled|exhausted|crashed|limit reached|already (?:taken|exists|in use|occupied)|disabled(?= for)"
    r"|(?:window|period|deadline|registration|sales?) (?:has |is )?(?:closed|ended|passed|over)|^duplicate|^0 \w+s"
    r"|too (?:many|few|long|short|large|small|big|high|low|late|early)|out(?:side)? of|sold out|fully booked|is full"
    r"|can only|only \w+(?: \w+){0,3} (?:can|may)|please (?:provide|specify|choose|enter|try|use))\b|n't\b"
)
_HARMLESS: Final = _pattern(
    r"(?<!\w)'[^'\n]{0,200}'|\"[^\"\n]{0,200}\"|`[^`\n]{0,200}`|\S*[/@]\S*"
    r"|\b(?:no|0|without(?: any)?) (?:errors?|fail\w+|conflicts?)"
    r"|\bno (?:\w+ ){1,2}(?:is )?(?:required|needed)|\bnothing (?:else|more)\b|\b\d+ out of \d+"
)
"""Quotations, addresses and reassurances, whose words say nothing against the call."""
_PAST: Final = (
    r"\w{3,}ed|used|sent|resent|set|reset|put|paid|done|made|written|wrote|built|sold|bought|ran|gone|split|shut"
    r"|frozen|withdrawn|taken|given"
)
_SUCCESS: Final = _pattern(
    rf"\b(?:{_PAST}|success(?:ful(?:ly)?)?|ok(?:ay)?|fine|good|true|yes|thanks?|now|complete|ready|live|confirmation"
    r"|will|way)\b|^\W*(?:\w+ing\b|(?:none|null)\W*$)|\b(?:id|number|ref|reference)\b\W+(?:is )?\S*\d"
    r"|[\u2705\u2713\u2714]"
)
_SETBACK: Final = _pattern(
    r"skipped|cancell?ed|ignored|interrupted|dropped|suspended|disabled|stalled|occurred|something|pending"
)
"""These look like signs of success, but are so only from the tool that is named for them."""
_UNDOES: Final = _pattern(
    r"(?:\b(?:not?|never|nothing|cannot|be|being|already|to|if|until|only|fully)|n't)(?: \w+){0,2} $"
)
_SPEECH: Final = re.compile(r"\bI\b")
_WORD_BREAK: Final = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")
_SENTENCE_END: Final = re.compile(r"(?<=[.!?])\s|\n")

_TROUBLE: Final = _pattern(
    r"\b(?:(?<!no )(?<!0 )(?<!without )(?:errors?|failures?|failed)(?!-| (?:are|handling|rates?|logs?|codes)\b)"
    r"|exception|timed? ?out|denied|refused|rejected|declined"
    r"|forbidden|unauthori[sz]ed|unavailable|unreachable|invalid|unable to|(?:can|could|did) ?n[o']t|is down|went wrong"
    r"|insufficient|unsupported|not (?:allowed|permitted|responding|supported)|rate limit"
    r"|not found|does ?n[o']t exist|no such)\b"
)
_SEARCHES: Final = frozenset({"search", "websearch", "lookup", "look", "grep", "glob", "find", "query"})
_NOTHING_FOUND: Final = _pattern(r"\b(?:find|found|match|results?)\b")
_NO_HITS: Final = _pattern(r"\b(?:did|could) ?n[o']t (?:return|find|match) any\b")
_OWN_FAILURE: Final = _pattern(
    r"\s*(?:(?P<subject>(?:[\w#-]+ ){1,4}?)(?:has |was )?(?:failed|declined|rejected|denied)\b|failed\W*$"
    r"|(?:sorry, )?(?:could ?n[o']t|unable to|cannot) (?P<action>[\w -]{1,40}))"
)
_ENGLISH: Final = _pattern(
    r"\b(?:the|and|is|are|was|were|has|have|of|to|for|with|from|at|by|it|this|that|you|your|not|on|off|out|up|all|or"
    r"|found|\w{2,}(?:ed|ing|ly|ght|ful)|\w*(?:th|wh|sh|ow|ay|oo)\w*)\b"
)
_SMALL_WORD: Final = re.compile(r"(?<![\w./@-])[a-z]{2,}(?![\w/@,(=-]|\.\w)")
_ACCENTED: Final = re.compile(r"[^\W\d_\x00-\x7f\u00aa\u00b2-\u00be\u2070-\u209f]")
_FAILED_CHECK: Final = re.compile(
    r"^(?:error(?:\[E\d+\])?: |FAILED\b|FAIL\b|--- FAIL|npm (?:ERR!|error)|\S*make(?:\[\d+\])?: \*\*\*|fatal: )"
    r"|\bBUILD FAIL(?:ED|URE)\b|\b(?:[Bb]uild|[Cc]ompilation) (?i:failed)\b|\b[Ff]ailed to (?:compile|build)\b"
    r"|\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|\berror (?:TS|CS)\d+:|:\d+:(?:\d+:)? (?:fatal )?error\b"
    r"|\btest result: FAILED|\b(?:Failures|Errors|Failed): +[1-9]",
    re.MULTILINE,
)
_WORKED: Final = re.compile(
    r"\bsuccess(?:ful(?:ly)?)?\b|^\W*(?:ok|okay|done|true|yes|none|null)\W*$"
    r"|^(?:\S+ ){0,6}(?:verified|authenticated|confirmed|completed?|created|updated|changed|saved|sent|issued|refunded"
    r"|booked|cancell?ed|deleted|added|scheduled|processed|submitted|transferred)\b",
    re.IGNORECASE,
)
_DOUBT: Final = re.compile(
    r"\b(?:not?|never|nothing|none of|cannot|already|only|must|be|being|needs?|if|unless|until|before|but|without"
    r"|partial\w*|0|zero|expired?|locked)\b|n['\u2019]t\b"
    r"|\b(?:request|operation|transaction|payment|call|task|job) (?:was |has been )?cancel",
    re.IGNORECASE,
)
_IDENTIFIER: Final = re.compile(r"(?![45]\d\d$)[#$]?[\w.:/@-]*\d[\w.:/@-]*", re.ASCII)


def is_declined(text: str) -> bool:
    """Whether a person or a policy said no to the call, so that it never ran."""
    return not text.isalnum() and _DECLINED.search(text[:200]) is not None  # one word alone is a status


def is_waiting(text: str) -> bool:
    """Whether the call waits for an approval, for input or for someone to sign in."""
    found = None if text.isalnum() else _WAITING.search(text[:SHORT_TEXT])
    return found is not None and not _NOT_WAITING.search(text, 0, found.start())


def is_waiting_status(status: str) -> bool:
    """The same, of a status or a key such as `pending_approval` or `inputRequired`."""
    is_one_word = status.isalpha() and status.islower()
    return not is_one_word and _WAITING_STATUS.fullmatch(_WORD_BREAK.sub(" ", status[:60])) is not None


def is_cut_off(text: str) -> bool:
    """Whether it is a framework's notice that the agent behind the call reached its limit."""
    return _CUT_OFF.search(text[:200]) is not None or meaning("results", text) == "budget"


def ends_in_failure(output: str) -> bool:
    """Whether the last lines of a build's or a test run's output report a failure."""
    return _FAILED_CHECK.search(output[-OUTPUT_TAIL:]) is not None


def read_sentence(text: str, tool: ToolName, echoes: Iterable[str], called_fine: bool) -> Reading:
    """Reads a result in prose. `echoes` are the call's arguments, and `called_fine` is a flag that denies an error."""
    if _NO_SUCH_TOOL.match(text):
        return "failed"
    if len(text) > SHORT_TEXT:
        opening = _SENTENCE_END.split(text[:SHORT_TEXT], 1)[0]
        refuses = tool.writes and len(opening) < 120 and read_sentence(opening, tool, echoes, called_fine) == "failed"
        return "failed" if refuses else "ok"
    if not tool.runs_programs:
        for echo in echoes:
            text = text.replace(echo, "0")
        if _is_foreign(text):
            return "unknown"
    is_own_voice = not (tool.runs_programs or tool.checks or "\n" in text.strip())
    if is_own_voice and not tool.writes and _COMPLAINT.search(text):
        return "failed"
    if _NO_HITS.search(text) or (not _SEARCHES.isdisjoint(tool.words) and _NOTHING_FOUND.search(text)):
        return "ok"
    if tool.writes and not _SPEECH.search(text):
        return _read_write(_HARMLESS.sub("0", text.replace("\u2019", "'")), tool)
    if is_own_voice and tool.kind is None and _BAD_VALUE.search(text):
        return "failed"
    if called_fine or not _TROUBLE.search(text):
        return "ok"
    return "failed" if _names_own_failure(text, tool) else "unknown"


def _read_write(text: str, tool: ToolName) -> Reading:
    """A write's answer is about its own work, so its first sentence decides unless the rest says otherwise."""
    first, *others = _SENTENCE_END.split(text.strip(), 1)
    rest = "".join(others)
    refusals = [word for word in _REFUSAL.finditer(first) if not tool.is_own_verb(word[0])]
    signs = [
        word
        for word in _SUCCESS.finditer(text)
        if not _UNDOES.search(text, 0, word.start())
        if tool.is_own_verb(word[0]) or not (_REFUSAL.fullmatch(word[0]) or _SETBACK.fullmatch(word[0]))
    ]
    if not refusals:
        if _COMPLAINT.search(rest):
            return "unknown" if signs and signs[0].start() < len(first) else "failed"
        is_an_id = not any(map(str.isalpha, text)) or (" " not in text.strip() and any(map(str.isdigit, text)))
        troubles = (word for word in _TROUBLE.finditer(text) if not tool.is_own_verb(word[0]))
        return "ok" if (signs or is_an_id) and not any(troubles) else "unknown"
    signs = [word for word in signs if not word[0].endswith("ing")]  # in "Booking rejected" it is the subject
    words = [word[0].lower() for word in signs]
    if any(word.startswith("success") or (word.endswith("ed") and tool.is_own_verb(word)) for word in words):
        return "unknown"  # it worked in part, or in spite of something
    # In "the order has shipped and cannot be cancelled", what is done is the reason for the refusal.
    own_verb_refused = any(tool.is_own_verb(word) for one in refusals for word in first[one.end() :].split()[:3])
    return "unknown" if signs and signs[0].start() < refusals[0].start() and not own_verb_refused else "failed"


def _names_own_failure(text: str, tool: ToolName) -> bool:
    """Whether it opens by saying that the tool's action failed. From a look-up or a check, that may be the answer."""
    opening = _OWN_FAILURE.match(text)
    if opening is None or not tool.words or tool.kind == "read" or tool.checks:
        return False
    said = (opening["subject"] or opening["action"] or "").lower()
    return not said or any(len(word) > 2 and word in said for word in tool.words)


def _is_foreign(text: str) -> bool:
    """Whether it is words with no sign of English: in other letters, or enough of them to make a sentence."""
    if text.isascii():
        is_sentence = len(_SMALL_WORD.findall(text)) >= (2 if text[:1].isupper() else 4)
        return is_sentence and not _ENGLISH.search(text) and not _SUCCESS.search(text) and not _REFUSAL.search(text)
    return _ACCENTED.search(text) is not None and not _ENGLISH.search(text)


def may_be_an_error(result: object) -> bool:
    """Whether a result with no mark could be an exception's message: any text but an id or a plain word of success."""
    if (
        type(result) is not str
        or not (text := result.strip())
        or _IDENTIFIER.fullmatch(text)
        or meaning("results", text) == "ok"
    ):
        return False
    return len(text) > 300 or not _WORKED.search(text) or bool(_DOUBT.search(text))
