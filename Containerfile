# An image for pipelines: olmgraph, with a shell for their scripts and git for git:REV:PATH.
FROM docker.io/library/golang:1.26 AS build
ARG VERSION=devel
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build VERSION="$VERSION"

FROM docker.io/library/alpine:3
# A pipeline's checkout belongs to another user than the one that runs the step.
RUN apk add --no-cache ca-certificates git && git config --system --add safe.directory '*'
COPY --from=build /src/bin/olmgraph /usr/local/bin/olmgraph
USER 65532:65532
WORKDIR /workspace
CMD ["olmgraph", "--help"]
