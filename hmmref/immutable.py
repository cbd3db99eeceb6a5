"""The base of models and batches, which cannot be changed once they have been checked."""

from typing import Self

import numpy as np


class Immutable:
    """Attributes are set once, by ``_set``; arrays stay read-only in a copy or a pickle too."""

    def _set(self, **attributes: object) -> None:
        for value in attributes.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        self.__dict__.update(attributes)

    def _replaced(self, **attributes: object) -> Self:
        """A copy that shares all its other attributes. Nothing is checked."""
        new = object.__new__(type(self))
        new.__dict__.update(self.__dict__)
        new._set(**attributes)
        return new

    def __setstate__(self, state: dict[str, object]) -> None:
        self._set(**state)

    def __setattr__(self, name: str, value: object = None) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed: build a new one")

    __delattr__ = __setattr__
