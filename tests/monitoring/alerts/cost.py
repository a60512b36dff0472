"""What the rules cost a real Prometheus at 500 label sets: `python -m tests.monitoring.alerts.cost [RULE_FILE]`.

Every label set gets the captures' runs, faulty ones included, each minute. It takes 12 minutes.
"""

import sys
import tempfile
import time
from itertools import count
from pathlib import Path

from classifier.config.settings import HttpSettings, Settings
from classifier.monitoring.metrics import Metrics
from classifier.monitoring.web import serve_status
from classifier.pipeline import Pipeline
from tests.monitoring.stack import DEPLOY, prometheus
from tests.support.local import capture
from tests.support.paths import CAPTURES
from tests.support.servers import free_port

MINUTES = 12


def main(rules):
    settings, serial = Settings(), count()
    pipeline = Pipeline(settings)
    files = sorted((CAPTURES / "pydantic_ai").glob("*.on.pb.gz"))
    records = [record for path in files for record in pipeline.classify(pipeline.decode(capture(path))).records]
    metrics = Metrics(pipeline.rubric, settings.metrics)
    with (
        tempfile.TemporaryDirectory() as folder,
        serve_status(metrics, HttpSettings(port=0)) as worker,
        prometheus(Path(folder), rules, [f"127.0.0.1:{worker.port}"], f"127.0.0.1:{free_port()}", "1m") as ask,
    ):
        for minute in range(MINUTES):
            began = time.monotonic()
            metrics.count_records(
                each | {"id": str(next(serial)), "labels": each["labels"] | {"agent": f"agent {number}"}}
                for number in range(settings.metrics.max_label_sets)
                for each in records
            )
            time.sleep(max(0, began + 60 - time.monotonic()))
            series = ask("status/tsdb")["headStats"]["numSeries"]
            print(f"minute {minute + 1}: {series:,} series, {ask.cpu_seconds():.0f} s of CPU so far", flush=True)
        print(ask("query", query="scrape_samples_scraped")["result"][0]["value"][1], "series are the worker's")
        print({rule["health"] for group in ask("rules")["groups"] for rule in group["rules"]})


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else DEPLOY / "prometheus/rules.yaml").read_text())
