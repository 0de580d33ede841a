"""Evaluate robot policies in closed loop. docs/python.md describes these names."""

import lazy_loader

# __init__.pyi lists the names. Each is imported when first used, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
