"""What Python 3.11 lacks. Remove this when the oldest supported Python is 3.12."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import override
else:

    def override(method: object) -> object:
        """Mark a method that replaces one of a base class. Only mypy reads the mark."""
        return method


__all__ = ["override"]
