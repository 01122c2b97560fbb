"""Lets a notebook draw a result, without the results knowing what draws them."""

from collections.abc import Callable
from typing import Any, ClassVar

from pydantic import BaseModel


class Drawable(BaseModel):
    """`display.notebook` supplies the drawing."""

    to_html: ClassVar[Callable[[Any], str] | None] = None

    def _repr_html_(self) -> str | None:
        draw = Drawable.to_html
        return draw(self) if draw else None
