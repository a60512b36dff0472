"""An agent whose model calls left no span. Its own span may list its calls, or it may be a remote agent's client."""

from classifier.dialects import conventions
from classifier.dialects.content.exchange import Exchange
from classifier.dialects.spans.activity import Activity
from classifier.dialects.spans.calls import Call
from classifier.dialects.spans.run_errors import top_error
from classifier.model.missing import SPANS_MISSING, Missing


def read_untraced_steps(activity: Activity) -> None:
    """Add the calls that only the agent's output shows, or mark its calls as unknown when nothing shows any."""
    agent = activity.agent
    steps = conventions.read_agent_steps(agent.spans)
    if not isinstance(steps, Missing):
        start = max((index for index, said in enumerate(steps) if said.is_user_speaking), default=0)
        traced = {placed.id for placed in activity.calls}
        if None not in traced:
            _add_listed(activity, Exchange(activity.truncation, skipped_ids=traced).read(steps[start:]))
    # Some frameworks call every agent's span a client's, so beside calls only an address shows a remote agent.
    has_address = agent.attribute("server.address") is not None
    if (activity.calls or agent.retrievals) and not (has_address and all(placed.step for placed in activity.calls)):
        return
    if has_address or any(span.is_client for span in agent.spans) or top_error(agent.tops):
        activity.hidden_calls = SPANS_MISSING
    elif agent.number == 0 and isinstance(steps, Missing):
        activity.hidden_calls = steps


def _add_listed(activity: Activity, exchange: Exchange) -> None:
    span = activity.agent.spans[0]
    time_ns = max([span.start_ns, *(placed.time_ns for placed in activity.calls)])
    turn = None
    for call in exchange.calls:
        call.agent, call.span_id, call.user_turn = activity.agent.number, span.span_id, 1
        activity.calls.append(Call(call, time_ns, None, None, is_retry=call.turn != turn))
        turn = call.turn
