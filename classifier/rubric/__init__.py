"""From runs to measurements: the rubric's file format, its rule language and its engine."""

from classifier.rubric.engine.rubric import Rubric
from classifier.rubric.loading.load import load_rubric

__all__ = ["Rubric", "load_rubric"]
