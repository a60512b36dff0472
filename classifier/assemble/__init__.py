"""Fragments and time in; closed traces and safe offsets out. No I/O and no clock."""

from classifier.assemble.assembler import Assembler
from classifier.assemble.closed import Closed
from classifier.assemble.partition import Partition
from classifier.assemble.state import Marker, Opened
from classifier.assemble.waits import Clock

__all__ = ["Assembler", "Clock", "Closed", "Marker", "Opened", "Partition"]
