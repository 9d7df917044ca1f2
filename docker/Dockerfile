# For the plain KFP components and the command line. Build it from the top of the repository:
#   docker build -f docker/Dockerfile -t tfx-dtype-guard .
# A verdict must hold for an Evaluator in TFX's own image, so the Python, the Keras and the user are that image's.
# The base is Debian or Ubuntu, with Python 3.10 and pip, and glibc 2.39 or newer.
ARG BASE_IMAGE=docker.io/library/python:3.10-slim-trixie
FROM ${BASE_IMAGE}

COPY docker/requirements.txt /tmp/requirements.txt
# pyfarmhash has no wheel, so a compiler comes and goes.
RUN apt-get update -qq && apt-get install -qq --no-install-recommends g++ >/dev/null \
    && python -m pip install -q --no-cache-dir --no-deps -r /tmp/requirements.txt \
    && apt-get purge -qq --auto-remove g++ >/dev/null \
    && rm -r /tmp/requirements.txt /var/lib/apt/lists/*

COPY setup.py pyproject.toml README.md LICENSE /tmp/source/
COPY tfx_dtype_guard /tmp/source/tfx_dtype_guard
COPY docker/entrypoint /usr/local/bin/entrypoint
# Any user may write to /work, so that `docker run --user` works too.
RUN python -m pip install -q --no-cache-dir --no-deps --no-build-isolation /tmp/source \
    && rm -r /tmp/source \
    && mkdir --mode 1777 /work

ENV TF_USE_LEGACY_KERAS=1 TF_CPP_MIN_LOG_LEVEL=3 TF_XLA_FLAGS=--tf_xla_enable_xla_devices=false
WORKDIR /work
ENTRYPOINT ["bash", "/usr/local/bin/entrypoint"]
CMD ["--help"]
