# voxcheck for the processor, with no models: mount a store at /models. See docs/install.md.

ARG BASE=debian:bookworm-slim

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN packaging/build

# `--build-context package=dist` puts a .deb that is already built in this stage's place.
FROM scratch AS package
COPY --from=build /src/dist/ /

FROM $BASE
COPY --from=package /voxcheck_*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates /tmp/voxcheck_*.deb \
    && rm -rf /tmp/voxcheck_*.deb /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 caller \
    && install -d -o caller /models /work
ENV VOXCHECK_MODELS=/models
USER caller
WORKDIR /work
CMD ["voxcheck", "--help"]
