import importlib
from pathlib import Path

import pytest


@pytest.fixture
def script(monkeypatch):
    """Import a script by name, as running it would."""
    folder = Path(__file__).parents[2] / "data_scripts"
    if not folder.is_dir():
        pytest.skip("needs the checkout's data_scripts folder")
    monkeypatch.syspath_prepend(folder)
    return importlib.import_module
