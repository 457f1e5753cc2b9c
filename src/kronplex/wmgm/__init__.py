"""The two models of a graph, the generator and the cascade, and the analyses of either."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
