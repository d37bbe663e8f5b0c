"""Loads the extension, and with it the package's own OpenMP runtime, which reads its settings only then."""

import importlib
import os

# By default a waiting thread spins ten times as long, which on a busy machine holds up the one that it waits for.
_is_chosen = "OMP_WAIT_POLICY" in os.environ or "GOMP_SPINCOUNT" in os.environ
if not _is_chosen:
    os.environ["GOMP_SPINCOUNT"] = "30000"
try:
    importlib.import_module("._core", __package__)
finally:
    if not _is_chosen:
        del os.environ["GOMP_SPINCOUNT"]
