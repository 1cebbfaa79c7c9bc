"""Measure, classify and follow skin conditions from photos.

Public names load on first use, so that `import cutis` costs next to nothing.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
