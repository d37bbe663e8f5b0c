import importlib
import os

import pytest
from systems import Library


def skip_or_fail(reason, variable):
    if os.environ.get(variable) == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def imported(name, variable):
    try:
        return importlib.import_module(name)
    except ImportError:
        skip_or_fail(f"{name} is not installed", variable)


def open_library(name):
    if name == "scipy":
        return Library(name)
    if name == "torch":
        return Library(name, imported("torch", "HEADRACE_REQUIRE_TORCH"), "cpu")
    module = imported(name.partition("-")[0], "HEADRACE_REQUIRE_GPU")
    if not module.cuda.is_available():
        skip_or_fail("there is no GPU", "HEADRACE_REQUIRE_GPU")
    return Library(name, module, "cuda")


@pytest.fixture(params=["scipy", "torch", "cupy", "torch-cuda"])
def library(request):
    return open_library(request.param)


@pytest.fixture(params=["torch", "torch-cuda"])
def tensors(request):
    return open_library(request.param)


@pytest.fixture(params=["cupy", "torch-cuda"])
def on_gpu(request):
    return open_library(request.param)


@pytest.fixture
def cupy():
    return open_library("cupy")
