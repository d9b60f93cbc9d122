# The image of all the sample tasks: git, curl, jq, a shell, no Python, and a small repository in /repo.
ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
RUN apt-get update && apt-get install --yes --no-install-recommends curl git jq && rm -rf /var/lib/apt/lists/*
COPY repo /repo
WORKDIR /repo
RUN git init --quiet --initial-branch main && git add . \
    && git -c user.name=demo -c user.email=demo@example.com commit --quiet --message "Add the text helpers" \
    && git tag start
