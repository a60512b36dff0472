"""Finding Java, and fetching Apache Kafka's jars with Maven into the user's cache."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from classifier.broker.base import KAFKA_VERSION, NoBroker, Progress

OLDEST_JAVA = 17
FETCH_SECONDS = 600
COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>trace-classifier</groupId><artifactId>broker</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
"""


def find_java() -> str:
    home = os.environ.get("JAVA_HOME")
    candidates = [shutil.which("java", path=f"{home}/bin") if home else None, shutil.which("java")]
    for java in filter(None, candidates):
        banner = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
        version = re.search(r'version "(\d+)', banner)
        if version and int(version[1]) >= OLDEST_JAVA:
            return java
    raise NoBroker(f"Java {OLDEST_JAVA} or newer is not on PATH")


def kafka_jars(progress: Progress) -> Path:
    """The folder of jars. It appears whole or not at all, so finding it needs no lock."""
    import fcntl  # absent on Windows, where the rest of the package must still import

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trace-classifier"
    jars = cache / f"kafka-{KAFKA_VERSION}"
    if jars.is_dir():
        return jars
    maven = shutil.which("mvn")
    if maven is None:
        raise NoBroker("Maven (mvn), which fetches Kafka's jars, is not on PATH")
    progress(f"Fetching Apache Kafka {KAFKA_VERSION} with Maven into {cache} (once)")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "fetch.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not jars.is_dir():
                _fetch(maven, jars)
    except OSError as error:
        raise NoBroker(f"cannot write to {cache} ({error.strerror}); XDG_CACHE_HOME moves it") from None
    return jars


def _fetch(maven: str, jars: Path) -> None:
    with tempfile.TemporaryDirectory(dir=jars.parent, prefix="fetching-") as scratch:
        Path(scratch, "pom.xml").write_text(POM)
        options = ["--batch-mode", "--quiet", "--strict-checksums", "-DincludeScope=runtime", "-DoutputDirectory=jars"]
        try:
            done = subprocess.run(
                [maven, *options, COPY_DEPENDENCIES],
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=FETCH_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise NoBroker(f"Maven did not fetch Kafka's jars within {FETCH_SECONDS} s") from None
        if done.returncode != 0:
            complaint = re.search(r"ERROR\S* (.{1,300})", done.stdout + done.stderr)
            cause = complaint[1] if complaint else f"exit code {done.returncode}"
            raise NoBroker(f"Maven could not fetch Kafka's jars ({cause})")
        Path(scratch, "jars").rename(jars)
