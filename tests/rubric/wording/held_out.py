"""The text rules on wordings that the phrases were not fitted to: `python -m tests.rubric.wording.held_out`."""

from pathlib import Path

from classifier.config.yamlfile import read_yaml
from classifier.pipeline.rubrics import load_rubric
from tests.rubric.helpers import says

if __name__ == "__main__":
    wording = load_rubric().wording
    for rule, groups in read_yaml(Path(__file__).with_suffix(".yaml")).data.items():
        for label, texts in groups.items():
            found = [says(wording, rule, text) for text in texts]
            yes, no = found.count(True), found.count(False)
            print(f"{rule}, {len(texts)} labelled {label}: {yes} yes, {no} no, {len(texts) - yes - no} unavailable")
