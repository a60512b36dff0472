"""Objects as Python prints them: `Result(ok=True)`, pydantic's `ok=True text='a'`, and dicts that hold such objects.

They are turned into plain data through Python's own parser. Nothing is evaluated. Other languages' notations do not
quote their strings, so they cannot be parsed, and only a flag is looked for in them.
"""

import ast
import re
import warnings
from typing import Any, Final

MAX_CHARS: Final = 2_000_000
MAX_TOKENS: Final = 20_000

_OPAQUE: Final = re.compile(r"<[\w.<>]+ (?:object|instance) at 0x|\[object \w+\]$|[a-z][\w.$]+\.[A-Z][\w$]*@[0-9a-f]+$")
_CALL: Final = re.compile(r"[\[(]*[A-Z]\w*(?:\[[\w, .]+\])?\(\s*[a-zA-Z_]\w*=")
_FIELDS: Final = re.compile(r"[a-z_]\w*=(?:None|True|False|['\"\[{<]|[A-Z]\w*\(|-?\d+ [a-z_]\w*=(?:None|['\"\[{]))")
_TOKEN: Final = re.compile(
    r"""(?P<text>'(?>[^'\\]++|\\.)*+'|"(?>[^"\\]++|\\.)*+")|(?P<opaque><[^<>]{0,300}+>)"""
    r"""|(?P<open>[(\[{])|(?P<close>[)\]}])|(?P<field>\ (?=\w{1,80}+=))|,""",
    re.DOTALL,
)
_ENUM_VALUE: Final = re.compile(r"<[\w.]+: ('[^']*'|-?\d+)>")
_OTHER_NOTATION: Final = re.compile(
    r"(?:(?:Ok|Err|Some)\(|[A-Z][\w.$]*(?:\[|\{| \{ )\w+(?:=|: | = )|\{\w+=|map\[\w+:|&?\{[A-Z]\w*:|<Response \[)"
)
_FAILED_FLAG: Final = re.compile(
    r"\AErr\(|\A<Response \[[45]|\bis_?error ?[=:] ?(?:Some\()?true|(?:\b|is)success ?[=:] ?false"
    r"|\A(?:\{|map\[)(?:status ?[=:] ?error\b|error ?[=:] ?(?!null|<nil>|[,\]} ]))",
    re.IGNORECASE,
)
_FINE_FLAG: Final = re.compile(
    r"\A<Response \[2|\bis_?error ?[=:] ?(?:Some\()?false|(?:\b|is)success ?[=:] ?true", re.IGNORECASE
)


def is_printed_otherwise(text: str) -> bool:
    """Whether the text starts as an object does that Java, C#, Rust or Go printed."""
    return _OTHER_NOTATION.match(text) is not None


def printed_flag(text: str) -> bool | None:
    """Whether such an object calls itself an error; None when it does not say."""
    return True if _FAILED_FLAG.search(text) else False if _FINE_FLAG.search(text) else None


def is_printed(text: str) -> bool:
    """Whether the text starts as a printed object does."""
    return bool(_CALL.match(text) or _FIELDS.match(text) or _OPAQUE.match(text))


def read_printed(text: str) -> Any:
    """The object's fields as JSON-like data, or None when it cannot be read."""
    if len(text) > MAX_CHARS or _OPAQUE.match(text) or (source := _as_expression(text.strip())) is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return _plain(ast.parse(source, mode="eval").body)
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return None


def _as_expression(text: str) -> str | None:
    """Python source, with commas between bare fields and a string in place of each `<...>`."""
    bare = _FIELDS.match(text) is not None
    pieces, done, depth = [], 0, 0
    for number, token in enumerate(_TOKEN.finditer(text)):
        if number > MAX_TOKENS:
            return None
        kind = token.lastgroup
        depth += (kind == "open") - (kind == "close")
        if kind == "opaque" or (kind == "field" and bare and not depth):
            enum = _ENUM_VALUE.fullmatch(token[0])
            pieces += [text[done : token.start()], "," if kind == "field" else enum[1] if enum else "'<object>'"]
            done = token.end()
    source = "".join([*pieces, text[done:]])
    return f"Fields({source})" if bare else source


def _plain(node: ast.expr) -> Any:
    match node:
        case ast.Constant(value):
            return value if value is None or type(value) in (str, int, float, bool) else str(value)
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_plain(item) for item in items]
        case ast.Dict(keys, values):
            return {str(_plain(key)): _plain(value) for key, value in zip(keys, values, strict=True) if key}
        case ast.Call(_, [], fields) if fields:
            return {field.arg: _plain(field.value) for field in fields if field.arg}
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Call() | ast.Name() | ast.Attribute():
            return ast.unparse(node)
    raise ValueError("not a printed value")
