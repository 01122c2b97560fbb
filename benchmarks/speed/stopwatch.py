"""Apart from the rest, as Mem0's environment imports it too."""

import time
from collections.abc import Callable


def elapsed_ms(action: Callable, *arguments: object, **options: object) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return (time.perf_counter() - start) * 1000
