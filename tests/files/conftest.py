import pytest

from nbfast._cli.files import ReadOptions, read_dataset


@pytest.fixture
def read(tmp_path):
    def read(content, name="table", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(tmp_path / name, ReadOptions(**options))

    return read
