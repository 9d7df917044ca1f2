# For Kubeflow tasks, Beam workers and the command line. Build it from the top of the repository:
#   docker build -f docker/Dockerfile -t tfx-dtype-guard .
# The base is Debian or Ubuntu, with Python 3.11 and pip, and glibc 2.39 or newer.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim-trixie
FROM ${BASE_IMAGE}

COPY docker/requirements.txt /tmp/requirements.txt
# pyfarmhash has no wheel, so a compiler comes and goes.
RUN apt-get update -qq && apt-get install -qq --no-install-recommends g++ >/dev/null \
    && python -m pip install -q --no-cache-dir --no-deps -r /tmp/requirements.txt \
    && apt-get purge -qq --auto-remove g++ >/dev/null \
    && rm -r /tmp/requirements.txt /var/lib/apt/lists/*

COPY setup.py pyproject.toml README.md LICENSE /tmp/source/
COPY tfx_dtype_guard /tmp/source/tfx_dtype_guard
RUN python -m pip install --no-cache-dir --no-deps --no-build-isolation /tmp/source \
    && rm -r /tmp/source \
    && useradd --create-home --uid 1000 guard

USER 1000
WORKDIR /home/guard
ENTRYPOINT ["tfx-dtype-guard"]
CMD ["--help"]
