"""From runs to measurements: the rubric's file format, its rule language and its engine."""

from classifier.rubric.engine.rubric import Rubric

__all__ = ["Rubric"]
