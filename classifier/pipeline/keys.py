"""Whether a message's key keeps its trace on one partition."""

from collections.abc import Sequence

from classifier.config.settings import AssemblySettings
from classifier.decode.fields import TRACE_ID_BYTES, id_from_text
from classifier.model.spans import Fragment

_LONGEST_KEY = 64


def is_keyed(key: bytes | None, fragments: Sequence[Fragment], settings: AssemblySettings) -> bool:
    """A trace id counts in any spelling. A transcript is whole, so it needs no key."""
    if len(fragments) == 1 and key == fragments[0].trace_id.encode():
        return True
    traces = {fragment.trace_id for fragment in fragments if fragment.kind != "transcript"}
    if not traces or settings.whole_traces or (key and settings.trust_keys):
        return True
    if not key:
        return False
    return traces <= {
        id_from_text(key[:_LONGEST_KEY].decode("latin-1").strip('"'), TRACE_ID_BYTES).hex(),
        key[:17].hex(),
    }
