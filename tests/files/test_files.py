import gzip
import io
import json
import zipfile
from pathlib import Path

import pytest
import zstandard

from classifier.files import sources
from classifier.model.errors import UsageError
from tests.decode.forms import as_json, capture, dump, export, log, logs, read, saved, span, trace_of, transcript

DOCUMENTS = [transcript('Grüße {"[\\'), as_json(export(span(1), span(2, 1))), transcript("三")]
EXPECTED = [trace_of(document) for document in DOCUMENTS]
LINES = [json.dumps(document, ensure_ascii=False) for document in DOCUMENTS]
PRETTY = [json.dumps(document, indent=2) for document in DOCUMENTS]
TEXT = "\n".join(LINES) + "\n"
EXPORTS = [capture(), capture("strands/clean.on")]

AS_SAVED = {
    "lines": TEXT.encode(),
    "no last newline": TEXT.rstrip().encode(),
    "crlf": TEXT.replace("\n", "\r\n").encode(),
    "cr": TEXT.replace("\n", "\r").encode(),
    "blank lines": ("\n \n" + TEXT.replace("\n", "\n\t\n\n")).encode(),
    "bom": TEXT.encode("utf-8-sig"),
    "joined files with boms": b"".join(f"{line}\n".encode("utf-8-sig") for line in LINES),
    **{name: TEXT.encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "utf-16 after a blank line": f"\n{TEXT}".encode("utf-16-le"),
    "pretty": "\n".join(PRETTY).encode(),
    "pretty after a blank line": ("\n" + "\r\n".join(PRETTY)).encode(),
    "run together": "".join(LINES).encode(),
    "array": dump(DOCUMENTS),
    "pretty array": json.dumps(DOCUMENTS, indent=4).encode(),
    "an array a line": "\n".join(f"[{line}]" for line in LINES).encode(),
    "json-seq": "".join(f"\x1e{line}\n" for line in LINES).encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "gzip members": b"".join(gzip.compress(f"{line}\n".encode()) for line in LINES) + bytes(9),
    "gzip of utf-16": gzip.compress(TEXT.encode("utf-16")),
    "zstd": zstandard.compress(TEXT.encode()),
    "zstd frames": b"".join(zstandard.compress(f"{line}\n".encode()) for line in LINES),
}


@pytest.fixture(params=[7, 1 << 20], ids=["small reads", "large reads"])
def _any_read_size(request, monkeypatch):
    monkeypatch.setattr(sources, "_CHUNK_BYTES", request.param)


def prefixed(messages):
    return b"".join(len(message).to_bytes(4) + message for message in messages)


@pytest.mark.usefixtures("_any_read_size")
@pytest.mark.parametrize("form", AS_SAVED)
def test_files_as_people_save_them(tmp_path, form):
    assert read(saved(tmp_path, AS_SAVED[form])) == (EXPECTED, [])


@pytest.mark.usefixtures("_any_read_size")
@pytest.mark.parametrize(
    "content",
    [
        b"".join(EXPORTS),
        prefixed(EXPORTS),
        prefixed(map(zstandard.compress, EXPORTS)),
        prefixed(zstandard.compress(dump(as_json(message))) for message in EXPORTS),
        gzip.compress(prefixed(EXPORTS)),
    ],
    ids=["joined", "prefixed", "prefixed zstd", "prefixed zstd json", "gzip of prefixed"],
)
def test_the_file_exporters_binary_forms(tmp_path, content):
    assert read(saved(tmp_path, content, "traces")) == ([trace_of(message) for message in EXPORTS], [])


def test_a_trace_may_be_spread_over_lines_files_and_encodings(tmp_path):
    parts = [export(span(1)), export(span(2, 1)), export(span(3, 1)), logs(log(3, "verdict"))]
    first = saved(tmp_path, b"\n".join(map(dump, [as_json(parts[1]), DOCUMENTS[0], as_json(parts[2])])))
    second = saved(tmp_path, parts[0] + parts[3], "rest.pb")
    assert read(first, second) == ([trace_of(*parts), EXPECTED[0]], [])


@pytest.mark.usefixtures("_any_read_size")
def test_a_line_cut_anywhere_costs_only_itself(tmp_path):
    for cut in range(1, len(LINES[0])):
        path = saved(tmp_path, "\n".join([LINES[1], LINES[0][:cut], LINES[2], LINES[0][:cut]]).encode())
        traces, rejections = read(path)
        assert traces == EXPECTED[1:], cut
        assert [line.split(": ")[:2] for line in rejections] == [[f"{path}:{n}", "invalid_json"] for n in (2, 4)], cut


@pytest.mark.parametrize(
    "mistake", ['"role" "user"', '"role": user', '"role": "user', '"role": {"user"', '"role": "user"}']
)
@pytest.mark.parametrize("in_array", [False, True])
def test_a_mistake_in_pretty_json_is_located_and_costs_only_its_object(tmp_path, mistake, in_array):
    text = json.dumps(DOCUMENTS, indent=2) if in_array else "\n".join(PRETTY)
    line = text[: text.index('"role": "user"')].count("\n") + 1
    path = saved(tmp_path, text.replace('"role": "user"', mistake, 1).encode())
    traces, [rejection] = read(path)
    assert traces == EXPECTED[1:]
    assert rejection.startswith((f"{path}:{line}: invalid_json", f"{path}:{line + 1}: invalid_json"))


def test_other_output_between_objects_is_rejected_by_line(tmp_path):
    path = saved(tmp_path, "\n".join(["[INFO] starting", PRETTY[0], "Done!", "42", *LINES[1:]]).encode())
    traces, rejections = read(path)
    assert traces == EXPECTED
    assert [line.split(": ")[0] for line in rejections] == [f"{path}:1", f"{path}:{PRETTY[0].count(chr(10)) + 3}"]


@pytest.mark.parametrize("cut", [1, 9])
def test_a_cut_array_keeps_its_whole_items(tmp_path, cut):
    traces, [rejection] = read(saved(tmp_path, dump(DOCUMENTS)[:-cut]))
    assert traces == EXPECTED[: 3 if cut == 1 else 2]
    assert "in.json:1: invalid_json: the JSON is cut short" in rejection


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_cut_compressed_data_is_named_and_what_came_before_is_kept(tmp_path, compress):
    content = compress(f"{LINES[0]}\n".encode()) + compress(LINES[1].encode())[:12]
    traces, rejections = read(saved(tmp_path, content))
    assert traces == EXPECTED[:1]
    assert "invalid_compression" in rejections[-1]
    assert "cut short" in rejections[-1]


@pytest.mark.parametrize("join", [b"".join, prefixed])
def test_cut_protobuf_is_located_and_what_came_before_is_kept(tmp_path, join):
    path = saved(tmp_path, join(EXPORTS)[:-5], "cut.pb")
    offset = len(join(EXPORTS[:1]))
    rejection = f"{path}: byte {offset}: invalid_protobuf: the last message is cut short"
    assert read(path) == ([trace_of(EXPORTS[0])], [rejection])


def zipped():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("in.json", TEXT)
    return archive.getvalue()


@pytest.mark.parametrize(
    ("content", "problem"),
    [(b"", "empty"), (b"\n\n", "empty"), (zipped(), "zip archive"), (bytes(range(256)), "unknown_format")],
    ids=["empty", "blank", "zip", "binary"],
)
def test_a_file_that_holds_no_traces_is_rejected_by_name(tmp_path, content, problem):
    traces, [rejection] = read(saved(tmp_path, content), saved(tmp_path, DOCUMENTS[0], "good.json"))
    assert traces == EXPECTED[:1]
    assert rejection.startswith(f"{tmp_path}/in.json: ")
    assert problem in rejection


def test_a_folder_gives_its_traces_in_name_order_whatever_they_are_called(tmp_path):
    saved(tmp_path, DOCUMENTS[2], "z/rotated.log.1")
    saved(tmp_path, gzip.compress(dump(DOCUMENTS[1])), "b/TRACES.JSON.GZ")
    saved(tmp_path, DOCUMENTS[0], "a.Json")
    for name in ("README.md", ".git/config.json", "._a.json"):
        saved(tmp_path, b"Not a trace.", name)
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert read(tmp_path) == (EXPECTED, [])
    saved(tmp_path, b"Not a trace.", "broken.JSONL")
    assert "broken.JSONL:1: invalid_json" in read(tmp_path)[1][0]


def test_a_missing_path_or_an_empty_folder_is_wrong_usage(tmp_path):
    with pytest.raises(UsageError, match="absent: No such file"):
        read(tmp_path / "absent")
    with pytest.raises(UsageError, match="no files"):
        read(tmp_path)


def test_a_file_name_cannot_drive_the_terminal(tmp_path):
    _, [rejection] = read(saved(tmp_path, b"", "a\x1b[2J.json"))
    assert "a\\x1b[2J.json" in rejection


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("classifier.files.spool._UNSPILLED_BYTES", 10)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: Path("/dev/full").open("w+b"))  # noqa: SIM115
    with pytest.raises(UsageError, match=r"No space left on device\. Set TMPDIR"):
        read(saved(tmp_path, TEXT.encode()))
