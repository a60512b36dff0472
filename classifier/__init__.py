"""Sorts AI agents' traces into failure buckets.

The supported Python surface is `classifier.feedback`, `classifier.exporter` and `classifier.detectors`. The rest is
internal.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from classifier.sending import feedback as feedback

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """`feedback` is loaded when it is first used, since it brings the Kafka client with it."""
    if name != "feedback":
        raise AttributeError(f"module 'classifier' has no attribute {name!r}")
    from classifier.sending import feedback

    return feedback
