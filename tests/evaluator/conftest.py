from tests.support.fixtures import no_runner_download, penguins  # noqa: F401
