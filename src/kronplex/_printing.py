"""How results print."""

import math
from abc import ABC, abstractmethod


class Summarised(ABC):
    @abstractmethod
    def summary(self) -> dict[str, str]:
        """What was found, as labelled lines.

        Returns
        -------
        dict
            The text of each line under its label. Printing the result shows the same lines.
        """

    def __repr__(self) -> str:
        lines = self.summary()
        width = max(map(len, lines)) + 2
        indent = "\n" + " " * width
        return "\n".join(f"{k:{width}}{indent.join(v.splitlines())}" for k, v in lines.items())


def supported(value: float, low: float, high: float, sign: str = "") -> list[str]:
    """An estimate and its interval's ends, down to the first digit of the margin of error.

    A margin that begins with 1 keeps a second digit, or rounding would change it by half.
    """
    margin = (high - low) / 2
    if 0 < margin < 1e-10:  # the rounding of a constant
        return [f"{round(value, 10) + 0:{sign}.4g}"] * 3
    if not 0 < margin < math.inf:
        return [f"{each:{sign}.4g}" for each in (value, low, high)]
    digits = min(-math.floor(math.log10(margin / 2)), 9)
    return [f"{round(each, digits) + 0:{sign}.{max(digits, 0)}f}" for each in (value, low, high)]
