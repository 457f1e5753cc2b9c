"""The random cascade: a tree of classes whose rates are refined level by level."""
