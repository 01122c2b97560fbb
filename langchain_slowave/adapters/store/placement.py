"""Which scope holds each namespace."""

from collections.abc import Iterable, Mapping
from urllib.parse import quote

from ...core.errors import InvalidInputError
from ...core.ids import digest
from ...engine.items.reading import Namespace
from ..scope_template import ScopeTemplate

_OWN_KIND = "store:"
_OWN_LABELS = 2
"""One of the first two labels usually names the user, so each user gets a scope."""
_LONGEST_LABEL = 200


class _Rule:
    def __init__(self, pattern: Namespace, scope: str) -> None:
        is_labels = isinstance(pattern, tuple) and all(isinstance(one, str) for one in pattern)
        if not (is_labels and pattern and isinstance(scope, str)):
            raise InvalidInputError(
                "scopes must map namespaces to scopes, like "
                "{('memories', '{user_id}'): 'user:{user_id}'}"
            )
        self.pattern, self.template = pattern, ScopeTemplate(scope)
        if missing := set(self.template.names) - {
            label[1:-1] for label in filter(_is_open, pattern)
        }:
            raise InvalidInputError(
                f"scope {scope!r} needs {min(missing)!r}, which {pattern} lacks"
            )

    def agrees_with(self, labels: Namespace) -> bool:
        """As far as both go."""
        return all(
            _is_open(own) or own == one for own, one in zip(self.pattern, labels, strict=False)
        )

    def scope_of(self, namespace: Namespace) -> str:
        pairs = zip(self.pattern, namespace, strict=False)
        return self.template.fill_from({own[1:-1]: one for own, one in pairs if _is_open(own)}.get)


class Placement:
    """A rule covers the namespaces that begin with its pattern, and the longest pattern wins."""

    def __init__(self, scopes: Mapping[Namespace, str]) -> None:
        rules = (_Rule(pattern, scope) for pattern, scope in scopes.items())
        self._rules = sorted(rules, key=lambda rule: -len(rule.pattern))

    def scope_of(self, namespace: Namespace) -> str:
        for rule in self._rules:
            if len(rule.pattern) <= len(namespace) and rule.agrees_with(namespace):
                return rule.scope_of(namespace)
        return _own_scope(namespace)

    def only_scope_under(self, prefix: Namespace) -> str | None:
        """The scope of every namespace that begins so, if they all share one."""
        lengths = (len(rule.pattern) for rule in self._rules if rule.agrees_with(prefix))
        return self.scope_of(prefix) if len(prefix) >= max(lengths, default=_OWN_LABELS) else None

    def scopes_under(self, prefix: Namespace, existing: Iterable[str]) -> list[str]:
        """Those that may hold a namespace which begins so."""
        own, rules = _own_scope(prefix), [rule for rule in self._rules if rule.agrees_with(prefix)]
        return [
            scope
            for scope in existing
            if f"{scope}/".startswith(f"{own}/" if prefix else own)
            or any(rule.template.could_give(scope) for rule in rules)
        ]


def _is_open(label: str) -> bool:
    return label.startswith("{") and label.endswith("}")


def _own_scope(namespace: Namespace) -> str:
    labels = (quote(label, safe="@:+=") for label in namespace[:_OWN_LABELS])
    return _OWN_KIND + "/".join(
        one if len(one) <= _LONGEST_LABEL else f"#{digest(one)}" for one in labels
    )
