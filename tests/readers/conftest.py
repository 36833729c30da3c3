import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes under a name that says nothing of the format."""

    def save(content, name="download"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
