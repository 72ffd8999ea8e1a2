import pytest

from tests.serving.embedded.tiny import save_model, serving


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return save_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
async def engine(folder):
    async with serving(folder) as started:
        yield started
