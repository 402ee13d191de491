# build, install, demo and test need only Go and make.

export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS = -X main.version=$(VERSION)

GOLANGCI_VERSION := v2.12.2
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/olmgraph
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
APIDIFF_VERSION := v0.0.0-20261009195045-ca0d7ba23607
APIDIFF := $(TOOLS)/apidiff-$(APIDIFF_VERSION)/apidiff
# The tags under which all code of the conformance module compiles.
TAGS := e2e,browser,containers_image_openpgp

.PHONY: build install demo test lint vet promises conformance browser e2e fuzz bench dist

build:
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/olmgraph

install:
	go install -ldflags '$(LDFLAGS)' ./cmd/olmgraph

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" sh scripts/demo.sh

test:
	go test -timeout 30m ./...

lint: $(GOLANGCI)
	$(GOLANGCI) run ./...
	cd conformance && $(GOLANGCI) run ./...

$(GOLANGCI):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

vet:
	go build ./... && go vet ./...
	cd conformance && go build -tags $(TAGS) ./... && go vet -tags $(TAGS) ./...

# Holds olmgraph to its last release, which scripts/record-release.sh records in testdata/released.
promises: $(APIDIFF)
	sh scripts/check-api.sh "$(APIDIFF)"
	go test ./cmd/olmgraph -run '^TestPromises'

$(APIDIFF):
	GOBIN="$(@D)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# Holds olmgraph to opm, OLM v0 and OLM v1.
conformance:
	cd conformance && go test -count=1 -timeout 30m ./...

# Needs chromium on PATH.
browser:
	cd conformance && go test -count=1 -tags browser ./browser/...

# Needs Linux and micromamba; installs etcd and Kubernetes from conda-forge.
e2e:
	conformance/e2e/run.sh

FUZZTIME ?= 2m
fuzz:
	sh scripts/fuzz.sh $(FUZZTIME) ./...

# olmgraph beside opm. BENCH='-parts opm -runs 3' narrows it.
bench:
	cd conformance && go run ./bench $(BENCH)

# Static archives and their checksums, in dist/.
dist:
	sh scripts/dist.sh "$(VERSION)"
