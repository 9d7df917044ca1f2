from tests.support.fixtures import job_for_few_rows, no_runner_download, penguins  # noqa: F401
