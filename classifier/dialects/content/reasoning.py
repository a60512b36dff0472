"""Reasoning that a model writes inline, in its reply's text. It is never what the agent said."""

import re
from typing import Final

_TAGS: Final = "think|thinking|thought|reasoning|scratchpad|seed:think"
_OPENS: Final = re.compile(
    rf"^[ \t]*(?:<(?P<tag>{_TAGS})>|(?P<bracket>\[THINK\])|(?P<mark>◁think▷)|<\|begin_of_thought\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis)",
    re.IGNORECASE | re.MULTILINE,
)
_CLOSES: Final = re.compile(
    rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>"
    r"|<\|end\|>(?:(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>)?",
    re.IGNORECASE,
)
_TRAILING: Final = re.compile(rf"<({_TAGS})>", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """The reply's own words. A block counts where it starts a line or ends the reply, and not inside a code fence."""
    if "<" not in text and "THINK]" not in text and "◁" not in text:
        return text
    spoken: list[str] = []
    done = fences = 0
    opening, closing = _OPENS.search(text), _CLOSES.search(text)
    if closing and closing[0] == "</think>" and not re.search("<think>|`", text[: closing.start()]):
        done = closing.end()  # some chat templates write the opening tag themselves
        opening = _OPENS.search(text, done)
    while opening:
        before = text[done : opening.start()]
        fences += before.count("```")
        closing = _CLOSES.search(text, opening.end())
        if fences % 2 or (closing is None and (spoken or before.strip())):
            break
        spoken.append(before)
        done = closing.end() if closing else len(text)
        opening = _OPENS.search(text, done)
    rest = text[done:]
    if (last := _TRAILING.search(rest)) and rest.rstrip().endswith(f"</{last[1]}>") and "`" not in rest:
        return "".join([*spoken, rest[: last.start()]]).strip()
    return "".join([*spoken, rest]).strip() if done else text
