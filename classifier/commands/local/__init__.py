"""The pipeline behind an OTLP receiver, with no broker."""

from classifier.commands.local.receiver import serve_receiver
from classifier.commands.local.service import LocalService

__all__ = ["LocalService", "serve_receiver"]
