import os
import shutil


def launch(playwright):
    """The system's Chromium, or the one that CHROMIUM names."""
    path = (
        os.environ.get("CHROMIUM")
        or shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not path:
        raise RuntimeError("Chromium is not on PATH: install it (Debian: apt-get install chromium), or set CHROMIUM")
    return playwright.chromium.launch(
        executable_path=path, args=["--disable-background-networking", "--disable-component-update"]
    )
