import json
from functools import cache

import yaml

from classifier.config.settings import RunSettings
from classifier.model.missing import Missing
from classifier.pipeline.cases import build_run
from classifier.pipeline.rubrics import load_rubric
from classifier.rubric.engine.records import build_records
from classifier.rubric.facts.context import Facts
from classifier.rubric.hiding import hide
from classifier.rubric.language.compiler import Compiler
from classifier.rubric.loading.draft import shipped_parameters
from classifier.rubric.loading.spec import CaseRun
from classifier.rubric.parameters import Parameters
from classifier.rubric.wording.reader import Text, part_to_read
from tests.support.paths import ROOT

CUSTOMER_SERVICE = ROOT / "configs" / "examples" / "customer-service.yaml"


@cache
def default_rubric():
    return load_rubric()


def run_of(text):
    """A run in the short-hand of a rubric's cases."""
    return build_run(CaseRun.model_validate(yaml.safe_load(text) if isinstance(text, str) else text))


def facts_of(run, **parameters):
    return Facts(run, Parameters(**dict(shipped_parameters()[0]) | parameters), default_rubric().wording, {})


def hidden(run, *kinds):
    for kind in kinds:
        run = hide(run, kind, facts_of(run))
    return run


def holds(rule, run, **parameters):
    """True, False, or the reason why it is not known."""
    facts = facts_of(run_of(run) if isinstance(run, str) else run, **parameters)
    compiler = Compiler(dict(facts.parameters))
    condition = compiler.rule(yaml.safe_load(rule) if isinstance(rule, str) else rule, ())
    assert not compiler.problems
    truth = condition.test(None, facts)
    return truth.reason if isinstance(truth, Missing) else truth


def says(wording, kind, text):
    return Text(part_to_read(kind, text), wording).says(kind)


def record_of(run, rubric=None, **settings):
    run = run_of(run) if isinstance(run, str | dict) else run
    return build_records([run], rubric or default_rubric(), RunSettings(**settings))[0]


def verdict(record, bucket):
    """True, False, or the reason why there is no value."""
    measurement = record["buckets"][bucket]
    return measurement["reason"] if measurement["value"] is None else measurement["value"]


def write(folder, text, name="rubric.yaml"):
    path = folder / name
    path.write_text(text, encoding="utf-8")
    return path


def write_lines(folder, values, name="runs.jsonl"):
    return write(folder, "".join(json.dumps(value) + "\n" for value in values), name)


def transcript(*calls, answer="Here is the weather in the city.", **rest):
    """A whole run in OpenAI form. Each call is (name, arguments, result)."""
    messages = [{"role": "user", "content": "Please do the task."}]
    for number, (name, arguments, result) in enumerate(calls):
        request = {
            "id": f"c{number}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        messages.append({"role": "assistant", "content": None, "tool_calls": [request]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": result})
    if answer is not None:
        messages.append({"role": "assistant", "content": answer})
    return {"messages": messages, **rest}
