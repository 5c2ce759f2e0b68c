"""Usage: python -m tests.browser.screenshot REPORT.html PICTURE.png"""

import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.chromium import launch

with sync_playwright() as playwright:
    page = launch(playwright).new_page(viewport={"width": 1220, "height": 870})
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    page.screenshot(path=sys.argv[2])
