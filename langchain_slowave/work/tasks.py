"""Finds the earlier tasks that are like a request, and what tells most about each."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from ..text.words import stems_of

TITLE, REPLY, TARGET, K, B, READ = 3, 1, 1, 1.2, 0.75, 3000


def terms_of(request: str, reply: str = "", targets: Iterable[str] = ()) -> Counter[str]:
    terms = Counter(stems_of(request[:READ]))
    for text, weight in ((request.strip().partition("\n")[0][:200], TITLE), (reply[:READ], REPLY), (" ".join(targets), TARGET)):
        terms.update(dict.fromkeys(stems_of(text), weight))
    return +terms
