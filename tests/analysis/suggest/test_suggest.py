import json

import pytest
import yaml
from msgspec.structs import replace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from classifier.analysis.suggest.cases import Cases
from classifier.analysis.suggest.index import Index
from classifier.analysis.suggest.terms import name_of, sentence_of
from classifier.commands.demo.agents import Script, ScriptedAgent, ScriptRunner, Step
from classifier.config.settings import Settings
from classifier.pipeline import Pipeline
from classifier.rubric.facts.context import Facts
from tests.analysis.suggest import worlds
from tests.analysis.suggest.worlds import Story, save, simulate
from tests.support.command import classify, run_command, run_process


def suggest(*arguments, **options):
    done = run_command("rubric", "suggest", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rules_in(file):
    return [bucket["rule"] for bucket in yaml.safe_load(file.read_text())["buckets"]]


def judged(path, tell, runs=120):
    """Saves the runs that `tell(story, number)` writes. It returns whether the run failed, and may add attributes."""
    with path.open("w") as file:
        for number in range(runs):
            story = Story(worlds.random.Random(number), ())
            story.attributes, story.sub_agents = {}, []
            story.user(f"Request {number}.")
            failed = tell(story, number)
            if story.messages[-1]["role"] != "assistant":
                story.say("Here you are.")
            run = {"messages": story.messages, "judge": {"success": not failed}, "attributes": story.attributes}
            print(json.dumps(run | {"sub_agents": story.sub_agents}), file=file)
    return path


def stale(story, number):
    story.call("get_rate", {}, {"fresh": number % 5 != 0, "account": f"secret {number}"})
    story.call("get_news", {}, "nothing new")
    return number % 5 == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "thumbs"),
    [
        (worlds.shop, worlds.NOISY),
        pytest.param(worlds.operations, worlds.DOWN_ONLY, marks=pytest.mark.full),
        pytest.param(worlds.travel, worlds.NOISY, marks=pytest.mark.full),
    ],
)
def test_each_of_four_unknown_faults_gets_one_bucket_that_finds_it_in_fresh_traffic(world, thumbs, tmp_path):
    save(tmp_path / "seen", simulate(world, 1500, 1), thumbs)
    faults, output = save(tmp_path / "fresh", simulate(world, 500, 2)), tmp_path / "found.yaml"
    suggest(tmp_path / "seen", "--output", output)
    assert run_command("rubric", "check", output).returncode == 0
    names, records = worlds.suggested(output), classify(tmp_path / "fresh", "--rubric", output)
    found, false_alarms = worlds.scores(records, faults, names)
    assert (len(names), len(found)) == (4, 4)
    assert min(found.values()) >= 0.9
    assert false_alarms <= 0.01
    assert not any({*names} & {*record["fired"]} for record in records)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 6))])
def test_random_thumbs_give_nothing(seed, tmp_path):
    save(tmp_path, simulate(worlds.travel, 500, seed), worlds.RANDOM, seed)
    assert "nothing is suggested" in suggest(tmp_path, "--output", tmp_path / "found.yaml")
    assert not (tmp_path / "found.yaml").exists()


@pytest.mark.parametrize("world", worlds.FAULTS)
def test_every_term_holds_where_the_engine_says_that_its_rule_does(world):
    pipeline, index = Pipeline(Settings()), Index(40)
    runs = [pipeline.classify(pipeline.decode(json.dumps(run).encode())).runs[0] for run, _ in simulate(world, 40, 0)]
    facts = [Facts(run, pipeline.rubric.parameters, pipeline.rubric.wording, {}) for run in runs]
    for place, one in enumerate(facts):
        index.add(place, one)
    terms = index.terms()[0]
    assert len(terms) > 40
    for term in terms:
        cases = Cases((term,), pipeline.rubric)
        assert sum((cases.fires(one) is True) << n for n, one in enumerate(facts)) == term.runs, sentence_of((term,))
        assert name_of((term,), ()).isidentifier()


def test_it_reports_a_rule_and_writes_cases_of_only_what_the_rule_needs(tmp_path):
    text = suggest(judged(tmp_path / "runs.jsonl", stale).name, "--output", "found.yaml", cwd=tmp_path)
    assert "The `result.fresh` of `get_rate` is false." in text
    assert "It would explain 24 failures, and fires on 0 other runs" in text
    assert "Held-out precision 100% (86% to 100%)" in text
    for words in ("where failures are, not why", "0 of 24 unexplained failures", "come from real traces"):
        assert words in text
    [bucket] = yaml.safe_load((tmp_path / "found.yaml").read_text())["buckets"]
    assert [case.get("run") for case in bucket["cases"]] == [
        *({"steps": [{"call": "get_rate", "result": {"fresh": fresh}}]} for fresh in (False, True)),
        None,
    ]
    command = next(line for line in text.splitlines() if "trace-classifier explain" in line).split()[1:]
    assert '"fresh": false' in run_command(*command, cwd=tmp_path).stdout


def test_the_same_runs_give_the_same_file_in_any_order_and_under_any_hash_seed(tmp_path):
    lines = judged(tmp_path / "runs.jsonl", stale).read_text().splitlines(keepends=True)
    suggest(tmp_path / "runs.jsonl", "--output", tmp_path / "a.yaml")
    words = "rubric", "suggest", "-", "--output", tmp_path / "b.yaml"
    assert run_process(*words, stdin="".join(lines[::-1]), env={"PYTHONHASHSEED": "7"}).returncode == 0
    assert (tmp_path / "a.yaml").read_bytes() == (tmp_path / "b.yaml").read_bytes()


def test_the_file_extends_the_rubric_in_force_and_nothing_is_overwritten_unasked(tmp_path):
    runs, own, output = judged(tmp_path / "runs.jsonl", stale), tmp_path / "own.yaml", tmp_path / "out" / "found.yaml"
    own.write_text("drop: [tool_loop]\n")
    assert "folder that exists" in run_command("rubric", "suggest", runs, "--output", output).stderr
    output.parent.mkdir()
    output.write_text("mine")
    for flags in ([output], [own, "--force"], [runs, "--force"]):
        assert run_command("rubric", "suggest", runs, "--rubric", own, "--output", *flags).returncode == 2
    assert (output.read_text(), own.read_text()) == ("mine", "drop: [tool_loop]\n")
    suggest(runs, "--rubric", own, "--output", output, "--force")
    buckets = classify(runs, "--rubric", output)[0]["buckets"]
    assert ("tool_loop" in buckets, buckets["get_rate_fresh_false"]["value"]) == (False, True)
    assert "Your shadow buckets fire on 24 failures" in suggest(runs, "--rubric", output)
    extended = run_command("rubric", "suggest", runs, "--rubric", output, "--output", own, "--force")
    assert "a file that this command reads" in extended.stderr


@pytest.mark.parametrize(
    "marks",
    [
        lambda failed: {"customer": "Olga Petrova" if failed else "Sam Okafor"},
        lambda failed: {"to": "olga@example.com" if failed else "sam@example.com"},
        lambda failed: {"attendees": ["petrova" if failed else "okafor"]},
        lambda failed: {"query": "Olga" if failed else "Sam"},
        lambda failed: {"account": "ACC-7731" if failed else "ACC-1204", "tenant_id": 7 if failed else 3},
        lambda failed: {"when": "2026-03-02" if failed else "2026-03-01", "created_at": 1_000 + failed},
        lambda failed: {"reward": float(not failed), "verdict": "bad" if failed else "good"},
    ],
)
def test_no_rule_rests_on_a_name_an_id_a_time_or_the_verdict(marks, tmp_path):
    def tell(story, number):
        story.user(f"It is about {json.dumps(marks(number % 5 == 0))}")
        story.call("get_record", marks(number % 5 == 0), marks(number % 5 == 0))
        story.say("Thank you, Olga." if number % 5 == 0 else "Thank you, Sam.")
        return number % 5 == 0

    assert "nothing is suggested" in suggest(judged(tmp_path / "runs.jsonl", tell))


@pytest.mark.parametrize(
    ("bad", "others", "is_found"),
    [("Ines Duarte", worlds.PEOPLE, False), ("Basic Economy", ["Premium Economy", "First Class"], True)],
)
def test_full_names_under_any_key_are_told_from_labels_by_their_number(bad, others, is_found, tmp_path):
    def tell(story, number):
        story.call("get_flight", {}, {"aboard": others[number % len(others)] if number % 5 else bad})
        return number % 5 == 0

    assert ("nothing is suggested" not in suggest(judged(tmp_path / "runs.jsonl", tell))) is is_found


def test_a_rule_names_the_tool_that_a_count_of_calls_would_only_stand_for(tmp_path):
    def tell(story, number):
        story.call("get_stock", {}, {"recalled": number % 5 < 2})
        for tool in ("get_other_batch", "get_batch")[number % 5 != 1 :]:
            story.call(tool, {}, "fine")
        return number % 5 == 0

    def again(story, number):
        story.call("save_draft", {}, "saved")
        for size in range(1 + number % 2 if number % 5 else 4):
            story.call("update_image", {}, f"{number + size} kb")
        return number % 5 == 0

    assert "is true, and `get_other_batch` is never called" in suggest(judged(tmp_path / "a.jsonl", tell))
    assert "`update_image` is called at least" in suggest(judged(tmp_path / "b.jsonl", again))


def test_a_bound_lies_in_the_gap_between_good_and_bad_values(tmp_path):
    def tell(story, number):
        story.call("get_weight", {}, {"kg": 40 + 2 * number if number % 25 else 740 + number // 2})
        return number % 25 == 0

    assert "is above 690." in suggest(judged(tmp_path / "runs.jsonl", tell, 300))


def test_a_rule_can_find_a_list_that_is_too_short(tmp_path):
    def tell(story, number):
        story.call("get_load", {"phases": [1, 2, 3][: 3 if number % 5 else 1 + number % 2]}, "fine")
        return number % 5 == 0

    text = suggest(judged(tmp_path / "runs.jsonl", tell), "--output", tmp_path / "found.yaml")
    assert "The `arguments.phases` of `get_load` has fewer than 3 items." in text
    assert run_command("rubric", "check", tmp_path / "found.yaml").returncode == 0


def test_a_near_miss_keeps_both_calls_that_the_rule_compares(tmp_path):
    def tell(story, number):
        story.call("get_limit", {}, {"höchstens": (limit := 20 + number)})
        story.call("get_dose", {"mg": limit + (-3 if number % 5 else 3)}, "fine")
        return number % 5 == 0

    suggest(judged(tmp_path / "runs.jsonl", tell), "--output", tmp_path / "found.yaml")
    [bucket] = yaml.safe_load((tmp_path / "found.yaml").read_text())["buckets"]
    assert bucket["id"] == "get_dose_mg_above_hochstens"
    assert [step["call"] for step in bucket["cases"][1]["run"]["steps"]] == ["get_limit", "get_dose"]


@pytest.mark.parametrize("link", ["agent.task.id", "gen_ai.conversation.id"])
def test_a_rule_that_holds_on_one_task_or_conversation_alone_is_not_suggested(link, tmp_path):
    def tell(story, number):
        story.attributes[link] = f"group {number % 5}"
        return stale(story, number)

    assert "nothing is suggested" in suggest(judged(tmp_path / "runs.jsonl", tell))


def test_an_agent_that_fails_more_does_not_make_its_tools_a_cause(tmp_path):
    def tell(story, number):
        story.attributes["service.name"] = name = "hard" if number % 2 else "easy"
        story.call(f"get_{name}", {}, "fine")
        return name == "hard" and number % 10 != 1

    assert "nothing is suggested" in suggest(judged(tmp_path / "runs.jsonl", tell))


def test_a_phrase_is_counted_in_the_middle_of_long_texts_too(tmp_path):
    def tell(story, number):
        padding = "all is well. " * 60 * (number % 5 != 0)
        story.call("get_page", {}, f"{padding}this page is outdated. {padding}")
        return number % 5 == 0

    assert "outdated" not in suggest(judged(tmp_path / "runs.jsonl", tell))


def traced(path, tell):
    """Saves 100 runs as OTLP. `tell(is_bad)` gives a run's steps, and only the bad ones are thumbed down."""
    exporter = InMemorySpanExporter()
    runner = ScriptRunner(SimpleSpanProcessor(exporter))
    agent = ScriptedAgent(
        "shop", "lead", "1", {name: [] for name in ("billing", "sales", "get_discount", "get_plan")}, []
    )
    for number in range(100):
        agent, steps = tell(agent, number % 5 == 0, number % 2)
        runner.play(agent, Script("Help me.", [*steps, Step(say="Here.")], verdict="thumbs_down" * (number % 5 == 0)))
    path.write_bytes(encode_spans(exporter.get_finished_spans()).SerializeToString())
    return path


def test_a_rule_names_the_agent_that_did_it(tmp_path):
    def tell(agent, is_bad, other):
        tools = ["get_plan", "get_discount"][:: -1 if is_bad else 1]
        work = [Step(name, {"task": "Look."}, steps=[Step(tool, result="10"), Step(say="Ten.")])
                for name, tool in zip(("sales", "billing"), tools, strict=True)]  # fmt: skip
        return agent, work[:: -1 if other else 1]

    suggest(traced(tmp_path / "runs.pb", tell), "--output", tmp_path / "found.yaml")
    assert rules_in(tmp_path / "found.yaml") == [{"calls": {"any": {"tool": "get_discount", "agent": "sales"}}}]
    assert run_command("rubric", "check", tmp_path / "found.yaml").returncode == 0


def test_a_rule_reads_the_task_that_a_sub_agent_was_given(tmp_path):
    def tell(story, number):
        task = {"role": "user", "content": "Look" if number % 5 else "Look, or guess"}
        story.sub_agents = [{"name": "sales", "messages": [task, {"role": "assistant", "content": "Ten."}]}]
        return number % 5 == 0

    suggest(judged(tmp_path / "runs.jsonl", tell), "--output", tmp_path / "found.yaml")
    [rule] = rules_in(tmp_path / "found.yaml")
    assert "guess" in rule["sub_agents"]["any"]["task"]["mentions"]
    assert run_command("rubric", "check", tmp_path / "found.yaml").returncode == 0


def test_with_content_off_it_goes_by_the_tools_that_were_called(tmp_path):
    def tell(agent, is_bad, other):
        steps = [Step("get_plan")] * (not is_bad) + [Step("get_discount")] * (is_bad or other)
        return replace(agent, captures_content=False), steps

    suggest(traced(tmp_path / "runs.pb", tell), "--output", tmp_path / "found.yaml")
    assert rules_in(tmp_path / "found.yaml") == [{"calls": {"none": {"tool": "get_plan"}}}]
    assert run_command("rubric", "check", tmp_path / "found.yaml").returncode == 0


def test_past_the_limit_it_samples_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("classifier.cli.suggest.MAX_OTHERS", 40)
    text = suggest(judged(tmp_path / "runs.jsonl", stale))
    assert "a sample was searched, and is counted below: 24 unexplained failures and 40 others" in text
    assert "get_rate_fresh_false" in text


def test_against_finds_what_a_candidate_does_anew_with_no_verdicts(tmp_path):
    def arm(version, faults):
        for run, fault in simulate(worlds.operations, 400, version, faults):
            yield run | {"attributes": {"service.name": version, "service.version": version}}, fault

    save(tmp_path / "old", arm("1", ["partial_search"]))
    save(tmp_path / "new", arm("2", ["partial_search", "empty_promise", "unchecked_edit"]))
    suggest(tmp_path / "new", "--against", tmp_path / "old", "--output", tmp_path / "a.yaml")
    assert {"calls": {"any": {"tool": "edit_config", "later_calls": {"none": {"tool": "run_checks"}}}}} in rules_in(
        tmp_path / "a.yaml"
    )
    assert "search_wiki" not in str(rules_in(tmp_path / "a.yaml"))
    flags = "--where", "version=2", "--against-where", "version=1", "--output", tmp_path / "b.yaml"
    suggest(tmp_path / "new", tmp_path / "old", *flags)
    assert rules_in(tmp_path / "b.yaml") == rules_in(tmp_path / "a.yaml")


def test_it_says_what_the_input_lacks(tmp_path):
    save(tmp_path / "unjudged", simulate(worlds.shop, 10, 0))
    assert "and there are 0. A run has failed when its judge or its feedback" in suggest(tmp_path / "unjudged")
    runs = judged(tmp_path / "runs.jsonl", stale, 40)
    assert "Give the others too" in suggest(runs, "--where", "unexplained=true")
    (tmp_path / "records.jsonl").write_text(run_command("classify", runs).stdout)
    assert "holds records, not traces" in run_command("rubric", "suggest", tmp_path / "records.jsonl").stderr
