"""Rules over what agents and users say: claims, admissions, approvals, requests, refusals and citations."""

from classifier.rubric.wording.phrases import Language
from classifier.rubric.wording.reader import Wording

__all__ = ["Language", "Wording"]
