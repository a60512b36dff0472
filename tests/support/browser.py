"""The machine's own Chromium, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.servers import unavailable


@contextmanager
def launch_chromium():
    # The headless shell has no windows to build, so a page costs a quarter of what it does in the others.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        unavailable("Chromium is not on PATH")
    with sync_playwright() as playwright:
        # Chromium refuses to start its sandbox as root.
        browser = playwright.chromium.launch(executable_path=path, chromium_sandbox=os.geteuid() != 0)
        yield browser
        browser.close()
