"""Opening what kronplex saved."""

from kronplex.wmgm.results.fit import Fit

load = Fit.load
