"""Draws why memories come back for a task, as a page and, with Chromium, as a picture.

python examples/draw_explanation.py [PICTURE.png]
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from langchain_slowave import Slowave
from langchain_slowave.display.markup import explanation_page

SCOPE = "project:harbour"
TASK = "Deploy the billing service to production"

# What the agent learned, session by session.
SESSIONS = {
    "2026-02-09": [
        ("decision", "The billing service is deployed with Helm, from the chart in ops/billing."),
        ("lesson", "Run the database migrations first, or the pods crash on start."),
    ],
    "2026-03-02": [
        ("constraint", "Production deploys need an approval from Marta Okafor."),
    ],
    "2026-03-16": [
        ("fact", "The billing service writes its invoices to Ledgerd."),
    ],
    "2026-04-07": [
        ("warning", "Ledgerd is read-only during its backup, from 02:00 to 03:00 UTC."),
    ],
    "2026-04-20": [
        ("fact", "Marta Okafor is away on Fridays; ask Jonas instead."),
    ],
    "2026-05-04": [
        ("preference", "The team prefers short pull requests with one reviewer."),
        ("fact", "The marketing site is a static build served from a CDN."),
    ],
}


def explain(folder: str) -> str:
    with Slowave(folder) as memory:
        for day, claims in SESSIONS.items():
            session = memory.activate("Take notes", scope=SCOPE).session_id
            items = [{"type": kind, "content": text, "occurred_at": day} for kind, text in claims]
            memory.remember_many(items, scope=SCOPE, session_id=session)
        return explanation_page(memory.explain(TASK, scope=SCOPE, limit=6))


def photograph(page: str, picture: Path, scratch: Path) -> None:
    """Show the page's heading and picture alone in a window of their size."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        sys.exit("Drawing a PNG needs chromium or google-chrome on the PATH.")
    width, height = map(int, re.findall(r'viewBox="0 0 (\d+) (\d+)"', page)[0])
    cropped = scratch / "picture.html"
    cropped.write_text("".join(page.partition("</svg><div>")[:2]), encoding="utf-8")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    subprocess.run(
        [
            browser,
            *("--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run"),
            *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
            *(["--no-sandbox"] if is_root else []),
            f"--user-data-dir={scratch / 'browser'}",
            "--force-device-scale-factor=1.5",
            f"--window-size={width + 40},{height + 110}",
            f"--screenshot={picture.resolve()}",
            cropped.as_uri(),
        ],
        check=True,
        capture_output=True,
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        page = explain(f"{scratch}/store")
        target = Path(sys.argv[1] if len(sys.argv) > 1 else "explain.html")
        if target.suffix == ".png":
            photograph(page, target, Path(scratch))
        else:
            target.write_text(page, encoding="utf-8")
        print(f"Drew {target}")
