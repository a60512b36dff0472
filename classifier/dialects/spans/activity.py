"""Everything that one agent did."""

from msgspec import Struct

from classifier.dialects import conventions
from classifier.dialects.content.said import Said
from classifier.dialects.content.truncation import Truncation
from classifier.dialects.spans.agents import AgentSpans
from classifier.dialects.spans.calls import Call, CallReader
from classifier.dialects.spans.turns import Turn, read_turns
from classifier.model.missing import Maybe, Missing


class Activity(Struct, eq=False):
    agent: AgentSpans
    turns: list[Turn]
    calls: list[Call]
    hidden_calls: Missing | None
    whole: bool
    """No span of the run is known to be lost."""
    truncation: Truncation
    _output: Maybe[list[Said]] | None = None

    def output(self) -> Maybe[list[Said]]:
        """What the agent's own span gives as its output."""
        if self._output is None:
            self._output = conventions.read_agent_output(self.agent.spans)
        return self._output

    def last_calls(self) -> list[Call]:
        """Those after the last model call; with no model call in sight, the last alone."""
        if not self.turns:
            return self.calls[-1:]
        return [call for call in self.calls if call.turn is self.turns[-1]]


def read_activity(agent: AgentSpans, truncation: Truncation, whole: bool) -> Activity:
    turns, early = read_turns(agent, truncation, whole)
    reader = CallReader(agent, turns, truncation, whole)
    reader.read(early)
    return Activity(agent, turns, reader.calls, reader.hidden, whole, truncation)
