"""One `Case` for each kind of resource. Any module here can list some, in its own `CASES`."""

import pkgutil
from importlib import import_module

_NAMES = sorted(each.name for each in pkgutil.iter_modules(__path__) if not each.name.startswith("test_"))
_MODULES = [import_module(f"{__name__}.{name}") for name in _NAMES]

# A seed draws kinds by their place in this order, so a new kind changes what every seed replays.
CASES = {case.kind: case for module in _MODULES for case in getattr(module, "CASES", ())}
VARIANTS = [variant for case in CASES.values() for variant in case.all_variants]
