"""Record text stays text, and the pages work in a browser."""

import pytest
from markdown_it import MarkdownIt

from classifier.analysis.render.document import Line, Report, Row, Section, Table
from classifier.analysis.render.text import as_markdown
from tests.analysis.making import HIDDEN, failing, record, runs, save
from tests.support.command import run_process

ODD = "<img src=x onerror=alert(1)></style>[bold]*a*|`b`\x1b[2J\n# c\u202e"


def odd_records():
    return [
        record({ODD: True, "tool_loop": ODD}, False, 50, ODD, cohort, ODD + cohort, trace_id=ODD)
        for cohort in (ODD, "b")
    ]


@pytest.mark.parametrize("command", [["report"], ["compare"], ["gate", "--baseline", "b"]])
def test_the_terminal_gets_no_control_character(cli, tmp_path, command):
    text = cli(*command, save(tmp_path / "r", odd_records()), "--by", "cohort").out
    assert r"[bold]*a*|`b`\x1b[2J\n# c\u202e" in text
    assert all(line.isprintable() for line in text.split("\n"))


@pytest.mark.parametrize("command", ["runs", "breakdown"])
def test_an_investigation_prints_no_control_character(cli, tmp_path, command):
    text = cli(command, save(tmp_path / "r", odd_records()), "--bucket", ODD).out
    assert r"\x1b[2J" in text
    assert all(line.isprintable() for line in text.split("\n"))


def test_piped_text_is_whole_however_narrow_the_terminal(tmp_path):
    name = "a_bucket_with_a_very_long_name_" * 4
    arms = save(tmp_path / "old", failing(9, 22, name)), save(tmp_path / "new", runs((22, {name: HIDDEN})))
    done = run_process("compare", *arms, env={"COLUMNS": "30", "LC_ALL": "C", "PYTHONUTF8": "0"})
    assert f"{name} is not comparable" in done.stdout
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize(
    "text",
    [
        "<b>x</b> &amp; <!-- y",
        "[a](b) ![c](d)",
        "**a** _b_ __c__ ~~d~~ e_f",
        "a|b `c` ``d \\ e",
        "# a",
        "> a",
        "- a",
        "1. a",
        "---",
        "p < 0.001 (5.0%): so",
    ],
)
def test_markdown_shows_text_as_it_is(text):
    markdown = as_markdown(Report("", [Line(text)], [Section("", table=Table(["", ""], "ll", [Row([text, "end"])]))]))
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    inlines = [token.children for token in tokens if token.children]
    assert {child.type for children in inlines for child in children} <= {"text", "code_inline"}
    assert ["".join(child.content for child in children) for children in inlines] == [text, text, "end"]


def test_markdown_mentions_and_links_are_inert():
    words = ["@team", "#12", "www.example.com", "https://example.com", ":tada:"]
    assert " ".join(f"`{word}`" for word in words) in as_markdown(Report("", [Line(" ".join(words))]))


@pytest.fixture
def show(chromium, cli, tmp_path):
    """Opens a command's page, and checks at the end that it asked for nothing and raised nothing."""
    page, problems = chromium.new_page(), []
    page.on("request", lambda request: request.is_navigation_request() or problems.append(request.url))
    page.on("console", lambda message: problems.append(message.text))

    def show(*arguments):
        (tmp_path / "page.html").write_text(cli(*arguments, "--format", "html").out, "utf-8")
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield show
    page.close()
    assert problems == []


def row_of(page, name):
    return page.locator("tr", has=page.get_by_role("rowheader", name=name)).first


@pytest.mark.server
def test_the_report_page_draws_each_rate_to_scale(show, tmp_path):
    records = [record({"tool_loop": n < 40, "no_answer": n < 10, "pii_poison": HIDDEN}) for n in range(100)]
    page = show("report", save(tmp_path / "r", records))
    wide, narrow = (row_of(page, name).locator(".bar").bounding_box()["width"] for name in ("tool_loop", "no_answer"))
    assert wide == pytest.approx(4 * narrow, rel=0.02)
    assert "unavailable" in row_of(page, "pii_poison").inner_text()
    assert row_of(page, "pii_poison").locator(".bar").count() == 0

    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    rate = row_of(page, "tool_loop").get_by_role("cell", name="40.0%", exact=True).bounding_box()
    assert rate["x"] + rate["width"] < 380


@pytest.mark.server
def test_the_comparison_page_puts_harm_right_of_zero(show, tmp_path):
    arms = [
        save(tmp_path / str(loops), [record({"tool_loop": n < loops, "no_answer": n < 60 - loops}) for n in range(200)])
        for loops in (10, 50)
    ]
    page = show("compare", *arms)
    plot, rose = (row_of(page, "tool_loop").locator(part).bounding_box() for part in (".plot", ".interval"))
    fell = row_of(page, "no_answer").locator(".interval").bounding_box()
    assert fell["x"] + fell["width"] < plot["x"] + plot["width"] / 2 < rose["x"]


@pytest.mark.server
def test_a_phone_shows_the_decision_and_its_cause_without_scrolling(show, tmp_path):
    old, new = (save(tmp_path / (name * 200), failing(loops, 200)) for name, loops in (("a", 2), ("b", 40)))
    page = show("compare", old, new)
    page.set_viewport_size({"width": 390, "height": 664})
    heading, cause = page.locator("h1"), page.locator("main p").first
    assert (heading.inner_text(), cause.inner_text()[:14]) == ("The gate's decision: FAIL", "tool_loop rose")
    assert cause.bounding_box()["y"] + cause.bounding_box()["height"] < 300
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.server
@pytest.mark.parametrize("command", ["report", "compare"])
def test_markup_in_a_record_is_text_on_the_page(show, tmp_path, command):
    page = show(command, save(tmp_path / "r", odd_records()), "--by", "cohort")
    assert "<img src=x onerror=alert(1)></style>" in page.inner_text("main")
    assert page.locator("img, script").count() == 0


def test_tasks_that_no_judge_saw_are_not_listed_as_not_passed(cli, tmp_path):
    unjudged = save(tmp_path / "a", [record({"tool_loop": False}, task=f"t{n}") for n in range(5)])
    assert "did not pass" not in cli("compare", unjudged, unjudged).out
