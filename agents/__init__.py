"""Baselines that drive the environments. The names in `__init__.pyi` load on first use."""

import lazy_loader

__version__ = "0.3.0"  # a test holds it to that of comm_envs, whose import would slow --help
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
