import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which holds data/ and formats/."""
    folder = os.environ.get("GENSIM_LABELS_DATA")
    if not folder or not Path(folder, "data").is_dir():
        pytest.skip("needs the real corpora; point GENSIM_LABELS_DATA at their folder")
    return Path(folder)
