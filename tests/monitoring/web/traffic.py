"""Even traffic for the page's tests."""

from tests.monitoring.samples import copies, record


def play(metrics, clock, seconds, failing, *, runs=100, steps=10, bucket="loop", **labels):
    """Counts `runs` runs in each of `steps` equal parts of the time. The bucket fires on `failing` of each part's."""
    for _ in range(steps):
        metrics.count_records(
            copies(record({bucket: True}, **labels), failing) + copies(record(**labels), (runs - failing))
        )
        clock.now += seconds / steps
