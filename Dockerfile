# One image for the operator, the runner, the scorer and the command.
ARG BASE_IMAGE=debian:trixie-slim

FROM ${BASE_IMAGE} AS system
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      buildah ca-certificates git nftables openssh-client python3 python3-venv skopeo \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --user-group --no-log-init --home-dir /tmp --shell /usr/sbin/nologin proctor

# Everything that depends on the source is made here, and reaches the image as one small last layer.
FROM system AS project
COPY requirements/build.txt /tmp/
# The tools' venv has the path of the image's, which thus ends up in the first line of `proctor`.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends busybox-static gcc libc6-dev \
 && python3 -m venv /opt/proctor/venv \
 && /opt/proctor/venv/bin/pip install --no-cache-dir --requirement /tmp/build.txt
COPY . /src
# The wheel lists files that only `proctor up` reads. Empty ones keep a change of the chart from changing the image.
RUN cd /src && mkdir -p charts/proctor /out/sandbox && touch README.md Dockerfile .dockerignore \
 && /opt/proctor/venv/bin/uv pip install --python /opt/proctor/venv/bin/python --prefix /out/venv \
      --no-cache --no-deps --no-build-isolation --compile-bytecode . \
 && cp /bin/busybox /out/sandbox/ \
 && gcc -static -Os -s -Wall -Wextra -Werror -o /out/sandbox/supervisor runner/proctor_runner/sandbox/supervisor.c

FROM system
COPY requirements/build.txt requirements/image.txt /opt/proctor/requirements/
RUN python3 -m venv /tmp/uv \
 && /tmp/uv/bin/pip install --no-cache-dir --constraint /opt/proctor/requirements/build.txt uv \
 && python3 -m venv --without-pip /opt/proctor/venv \
 && /tmp/uv/bin/uv pip install --python /opt/proctor/venv/bin/python --no-cache --no-deps --compile-bytecode \
      --requirements /opt/proctor/requirements/image.txt \
 && rm -rf /tmp/uv
ENV PATH=/opt/proctor/venv/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin PYTHONUNBUFFERED=1
USER 65532
CMD ["python", "-m", "proctor_operator"]
COPY --from=project /out /opt/proctor
