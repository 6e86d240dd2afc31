"""A service's modules are applied in the listed order, whatever their files are called."""

import importlib
import pkgutil
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import labengine

# By path, since importing the package would load LocalStack into the tests' process.
SERVICES = Path(labengine.__file__).parent / "cloud" / "services"


@pytest.fixture
def apply(tmp_path, monkeypatch):
    """Applies a made-up service from its listing and its files, and returns the order."""
    (service := tmp_path / "made_up" / "sqs").mkdir(parents=True)
    shutil.copy(SERVICES / "order.py", service.parent)
    monkeypatch.syspath_prepend(tmp_path)

    def run(listed, **files):
        for name, source in files.items():
            (service / f"{name}.py").write_text(source)
        order = importlib.import_module("made_up.order")
        order.MODULES["sqs"] = listed
        order.apply("sqs")
        return [name.rpartition(".")[2] for name in sys.modules if name.startswith("made_up.sqs.")]

    yield run
    for name in [name for name in sys.modules if name.startswith("made_up")]:
        del sys.modules[name]


def test_the_list_decides_and_not_the_alphabet(apply):
    assert apply("c a b", a="", b="from made_up.sqs import c", c="") == ["c", "a", "b"]


def test_a_renamed_file_stops_the_service(apply):
    with pytest.raises(ImportError, match="'b', 'renamed'"):
        apply("a b", a="", renamed="")


def test_an_import_cannot_jump_the_order(apply):
    with pytest.raises(ImportError, match="sqs.b was imported before its turn"):
        apply("a b", a="from made_up.sqs import b", b="")


def test_every_module_of_every_service_is_listed_once():
    listed = runpy.run_path(str(SERVICES / "order.py"))["MODULES"]
    found = {
        service.name: [module.name for module in pkgutil.iter_modules([SERVICES / service.name])]
        for service in pkgutil.iter_modules([SERVICES])
        if service.ispkg
    }
    assert {service: sorted(names.split()) for service, names in listed.items()} == found
