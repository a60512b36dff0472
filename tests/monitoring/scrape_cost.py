"""The CPU time of a scrape and of the page, at 500 label sets. `python -m tests.monitoring.scrape_cost` prints it."""

import time

from classifier.config.settings import Settings
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import create_app
from classifier.pipeline import Pipeline
from tests.support.local import capture
from tests.support.paths import CAPTURES

PROMETHEUS = {"Accept": "application/openmetrics-text;version=1.0.0", "Accept-Encoding": "gzip"}


def main():
    settings = Settings()
    pipeline = Pipeline(settings)
    files = sorted((CAPTURES / "pydantic_ai").glob("*.on.pb.gz"))
    records = [record for path in files for record in pipeline.classify(pipeline.decode(capture(path))).records]
    metrics = Metrics(pipeline.rubric, settings.metrics)
    for number in range(settings.metrics.max_label_sets):
        metrics.count_records(each | {"labels": each["labels"] | {"agent": f"agent {number}"}} for each in records)
    client = create_app(metrics, settings.http).test_client()
    series = sum(not line.startswith("#") for line in client.get("/metrics").text.splitlines())
    print(f"{len(pipeline.rubric.buckets)} buckets, {series:,} series")
    for path in ("/metrics", "/"):
        costs = []
        for _ in range(5):
            began = time.process_time()
            client.get(path, headers=PROMETHEUS)
            costs.append(time.process_time() - began)
        print(f"{path}: {min(costs):.2f} s")


if __name__ == "__main__":
    main()
