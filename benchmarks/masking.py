"""Runs secret masking over the standard library's own source, and prints what it changes.

python -m benchmarks.masking
"""

import sysconfig
from pathlib import Path

from langchain_slowave.text.secrets import mask_secrets

NOT_THE_LIBRARY = {"site-packages", "test", "tests", "idle_test"}


def main() -> None:
    root = Path(sysconfig.get_path("stdlib"))
    lines = changed = 0
    for file in sorted(root.rglob("*.py")):
        if NOT_THE_LIBRARY.isdisjoint(file.relative_to(root).parts):
            source = file.read_text(encoding="utf-8", errors="replace")
            lines += source.count("\n")
            whole = set(mask_secrets(source).splitlines())
            for number, line in enumerate(source.splitlines(), start=1):
                if line not in whole or mask_secrets(line) != line:
                    changed += 1
                    print(f"{file.relative_to(root)}:{number}: {line.strip()}")
    print(f"Changed {changed} of {lines:,} lines.")


if __name__ == "__main__":
    main()
