import shutil
import sys
from pathlib import Path


def launch_chromium(playwright):
    """The one that `make test` chose, else the one on PATH, else Playwright's own."""
    chosen = shutil.which(Path(sys.executable).with_name("chromium"))
    return playwright.chromium.launch(executable_path=chosen or shutil.which("chromium"))
