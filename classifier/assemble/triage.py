"""What the assembler asks about a message. The pipeline answers, since it knows the conventions and the rubric."""

from typing import Protocol

from classifier.model.spans import Fragment

AGENT_LIKE, WANTED = 1, 2
MAY_BE_A_RUN = AGENT_LIKE | WANTED
"""The two signs may be on different fragments, as when a model gateway that is left out serves a wanted service."""


class Triage(Protocol):
    def signs(self, fragment: Fragment) -> int:
        """AGENT_LIKE if a span or event may be an agent's, plus WANTED if one is from a service that is classified."""

    def needs_judge(self, fragment: Fragment) -> bool:
        """Whether its trace should wait for a verdict."""
