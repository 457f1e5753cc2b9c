"""Domains of a contact map, from its insulation or from the entropy of a fit."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
