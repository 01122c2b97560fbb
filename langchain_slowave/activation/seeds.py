"""The best matches are seeds: activation spreads from them over names and explicit links."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, weighted
from ..core.weights import Weights
from ..index.scope_index import ScopeIndex
from .fitted_cue import FittedCue
from .links import MOST_LINKS, Edges, explicit_links, later_links, name_links, strongest_targets
from .matching import Match, Scale
from .query import Query
from .spreading import Spread

_SEEDS = 5
"""Names spread from only the best matches, or every common name would bring a crowd."""
_CARRYING_LINK = 0.25
"""A name link this strong can bring in a memory that has no evidence of its own."""


class Linked(NamedTuple):
    spreads: dict[str, Spread]
    terms: dict[str, Array]
    carrying: Array
    """Seeds by candidates: whether the link is strong enough to bring its target in."""


@dataclass(frozen=True, slots=True)
class Seeds:
    places: Array
    """Among the candidates, best first."""
    owners: Array
    pull: Array
    """From 0 to 1: how near each is to the best match."""
    name_pull: Array
    """The same, but 0 for a replaced memory, which lends to its replacement and nothing else."""
    mentions: Edges
    shared: Edges
    explicit: Edges | None
    later: Edges

    def targets(self, returnable: Array, matched: Array) -> Array:
        """The linked rows that are worth matching and were not candidates."""
        is_open = returnable.copy()
        is_open[matched] = False
        links = [self.mentions, self.shared, self.later]
        rows = strongest_targets(links, self.name_pull, is_open, MOST_LINKS)
        if self.explicit:
            rows = np.union1d(rows, self.explicit.rows[is_open[self.explicit.rows]])
        return rows

    def spread(
        self, owners: Array, places: Array, activation: Array, shares: Array, weights: Weights
    ) -> Linked:
        """What each candidate gains from the seed that gives it most."""
        shape = (len(self.places), len(owners))
        reach = self.name_pull[:, None] * (self.owners[:, None] != owners)
        mention = np.minimum(self.mentions.table(places, *shape), 1) ** 2 * reach
        sharing = -np.expm1(-self.shared.table(places, *shape)) * reach
        by_name = mention * (weights.mention > 0) + sharing * (weights.shared_name > 0)
        links = {"mention": weights.mention * mention, "shared_name": weights.shared_name * sharing}
        carrying = by_name >= _CARRYING_LINK
        if len(self.later.rows):
            later = np.minimum(self.later.table(places, *shape), 1) * reach
            links["later"] = weights.later * later
            carrying |= later * (weights.later > 0) >= _CARRYING_LINK
        if self.explicit:
            stated = np.minimum(self.explicit.table(places, *shape), 1)
            links["explicit"] = weights.explicit * stated * self.pull[:, None]
            carrying |= links["explicit"] > 0

        ahead = activation[self.places, None] - activation
        gives = weighted(np.maximum(ahead, 0), shares)
        lacks = weighted(np.maximum(-ahead, 0), shares)
        spreads, terms = {}, {}
        for kind, strengths in links.items():
            gains = strengths * gives
            source, terms[kind] = gains.argmax(axis=0), gains.max(axis=0)
            strongest = strengths[source, np.arange(len(owners))]
            spreads[kind] = Spread(self.places[source][None], strongest[None])
        terms["chain"] = weights.chain * (by_name * np.sqrt(gives * lacks)).max(axis=0)
        # The leader gets as much as any other, so that novelty never unseats it.
        lacks[0, self.places[0]] = lacks[0].max()
        terms["novelty"] = weights.novelty * lacks[0] * self.name_pull[0]
        return Linked(spreads, terms, carrying)


def find_seeds(
    index: ScopeIndex,
    match: Match,
    returnable: Array,
    query: Query,
    fitted: FittedCue,
    scale: Scale,
) -> Seeds:
    scores = weighted(scale.activation(match), scale.shares)
    # A memory whose subject the cue names is usually the first step of a chain.
    scores += query.weights.subject * match.subject**2 * scores + query.weights.date * match.dated
    places = np.lexsort((-match.rows, -scores))[:_SEEDS]
    # Squared, so that the weak seeds of an unrelated cue carry nothing in.
    pull = (scores[places] / max(scores[places[0]], scale.best, 1e-9)) ** 2
    rows = match.rows[places]
    name_pull = pull * (index.rows["until"][rows] > query.now.timestamp())
    mentions, shared = name_links(index, rows, fitted)
    explicit = explicit_links(index, rows, query)
    later = later_links(index, rows, fitted, returnable)
    owners = index.rows["owner"][rows]
    return Seeds(places, owners, pull, name_pull, mentions, shared, explicit, later)
