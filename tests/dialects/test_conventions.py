"""Every bucket, from traces that follow a convention and come from no framework that we know."""

import pytest

from classifier.pipeline.rubrics import load_rubric
from tests.dialects import tracing
from tests.dialects.recorded import mistakes, records_of, traces_in, unavailable
from tests.dialects.stories import PARAMETERS, STORIES

FULL = [tracing.Standard, tracing.Nested, tracing.DetailsLogs, tracing.Indexed, tracing.OpenInference]
NEED_A_HISTORY = {"wrong refund", "two refunds"}
NO_TOOL_LIST = {"unknown_tool", "hallucinated_tool_argument", "recurrence"}


def told(style, content=True):
    """Each story's name, its last record and its faults."""
    for name, (script, faults) in STORIES.items():
        agents = script if isinstance(script, list) else [script]
        records = records_of(*traces_in(*style(*agents, content=content).messages()), parameters=PARAMETERS)
        assert len(records) == len(agents), name
        yield name, records[-1], set(faults.split())


def test_every_bucket_has_a_story():
    covered = {name for _, faults in STORIES.values() for name in faults.split()}
    covered |= {"repeated_failure", "user_repeats_request"}  # these need a history: tests/conversations has them
    assert covered == {bucket.id for bucket in load_rubric().buckets}


@pytest.mark.parametrize("style", FULL)
def test_a_full_trace_settles_every_bucket(style):
    for name, record, faults in told(style):
        assert (set(record["fired"]), unavailable(record)) == (faults, set()), name


@pytest.mark.parametrize("style", [tracing.MessageLogs, tracing.MessageEvents])
def test_one_event_a_message_lacks_only_the_list_of_tools(style):
    for name, record, faults in told(style):
        assert not mistakes(record, faults), name
        assert unavailable(record) <= NO_TOOL_LIST, name


@pytest.mark.parametrize(
    ("style", "out_of_sight"),
    [
        (tracing.ModelSpansOnly, {"tool ends the run", "crash"}),
        (tracing.EndsOnAgent, {"passed round", *NEED_A_HISTORY}),
        (tracing.NoModelSpans, {"limit, quiet top", "filtered", "written call", "passed round"}),
        (tracing.AnswerOnly, {"limit, quiet top"}),
        (tracing.PlainValues, NEED_A_HISTORY),
    ],
)
def test_a_sparse_trace_gives_the_faults_that_it_shows(style, out_of_sight):
    for name, record, faults in told(style):
        assert not mistakes(record, faults), name
        assert (set(record["fired"]) == faults) != (name in out_of_sight), name


@pytest.mark.parametrize("style", tracing.STYLES)
def test_without_content_nothing_is_wrong(style):
    for name, record, faults in told(style, content=False):
        assert not mistakes(record, faults), name
