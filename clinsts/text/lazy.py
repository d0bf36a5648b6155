"""An attribute that is worked out on first use."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:
        """Python 3.11's `cached_property` takes a lock, which costs more than most of what is cached here."""

        def __init__(self, work_out: Callable[[Any], Any]) -> None:
            self._work_out, self._name = work_out, work_out.__name__

        def __get__(self, instance: Any, owner: type) -> Any:
            if instance is None:
                return self
            value = instance.__dict__[self._name] = self._work_out(instance)
            return value


__all__ = ["lazy"]
