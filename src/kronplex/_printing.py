"""How results print."""

from abc import ABC, abstractmethod


class Summarised(ABC):
    @abstractmethod
    def summary(self) -> dict[str, str]:
        """What was found, as labelled lines."""

    def __repr__(self) -> str:
        lines = self.summary()
        width = max(map(len, lines)) + 2
        indent = "\n" + " " * width
        return "\n".join(f"{k:{width}}{indent.join(v.splitlines())}" for k, v in lines.items())
