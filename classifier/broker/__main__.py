"""`python -m classifier.broker`: a throwaway Kafka in the foreground."""

import signal
import sys
import time
from typing import Annotated

import typer

from classifier.broker import new_broker
from classifier.model.errors import UsageError


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def main(port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 9092) -> None:
    """Run a one-node Kafka until Ctrl-C. Its data is removed when it ends."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        with new_broker(port, _say) as broker:
            _say(f"{broker.description}, is ready on {broker.bootstrap_servers}. Ctrl-C stops it and removes its data.")
            while True:
                time.sleep(3600)
    except KeyboardInterrupt:
        _say("Kafka has stopped.")
    except UsageError as error:
        _say(f"error: {error}")
        raise typer.Exit(error.exit_code) from None


if __name__ == "__main__":
    typer.run(main)
