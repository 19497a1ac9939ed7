# Every target compiles with the same flags, so the dependencies compile once.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath -buildvcs=false)
# The property tests check the same cases each time; RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1
MACOS_MOD := scripts/macos/build.mod
# Compose's file watcher needs cgo on macOS, so builds there have it.
ifeq ($(shell go env GOHOSTOS),darwin)
CGO_ENABLED := 1
endif

TAGS := prebuiltguest
PREFIX ?= $(HOME)/.local
WITH_ENGINE := scripts/engine.sh exec
build-guest = CGO_ENABLED=0 GOOS=linux GOARCH=$(1) go build -ldflags '-s -w' -o internal/guestbin/prebuilt/agentbox-guest-$(1) ./cmd/agentbox-guest
# What `make test` leaves to `make test-slow`, to stay near ten minutes on two cores.
SLOW_TESTS := ^Test(Manual.*|RealAgentsEditTheProject|PresetNodeInstallsIntoMasks.*|ServicesOfE2BsKind|.*KeepsTheContract(OverSSH|OnOurEngine))$$
GO_TEST = $(WITH_ENGINE) go test -tags $(TAGS) -vet=off -parallel 6 -timeout 30m
MAKEFLAGS += --no-print-directory

.PHONY: build guests install run test test-slow fuzz race test-engines test-cluster stress lint bench picture deps engine engine-stop help

build: guests ## Build dist/agentbox
	go build -tags $(TAGS) -ldflags '-s -w' -o dist/agentbox ./cmd/agentbox

guests: ## Build the Linux programs that agentbox embeds
	$(call build-guest,amd64)
	$(call build-guest,arm64)

# A rename, because running supervisors execute the old file.
install: build ## Install to ~/.local/bin, or PREFIX/bin
	mkdir -p '$(PREFIX)/bin'
	install -m 755 dist/agentbox '$(PREFIX)/bin/.agentbox.new'
	mv -f '$(PREFIX)/bin/.agentbox.new' '$(PREFIX)/bin/agentbox'
	@case ":$$PATH:" in *':$(PREFIX)/bin:'*) ;; *) echo 'Add $(PREFIX)/bin to your PATH.' ;; esac

run: ## Try agentbox on a scratch sample project
	@$(MAKE) -j2 build engine
	@$(WITH_ENGINE) scripts/demo.sh

test: ## Run the tests, on a real engine; ARGS go to `go test`
	@$(MAKE) -j2 build deps
	$(GO_TEST) -skip '$(SLOW_TESTS)' $(ARGS) ./...

test-slow: ## Run the slow tests: the manual's commands, each real agent, and remote providers
	@$(MAKE) -j2 build deps
	$(GO_TEST) -run '$(SLOW_TESTS)' $(ARGS) ./e2e

test-engines: ## Run the engine's tests on Podman, rootless Docker, Docker 26 and Kubernetes (root on Debian)
	@$(MAKE) -j2 build deps
	$(WITH_ENGINE) scripts/test-engines.sh
	@$(if $(ENGINES)$(TESTS),,$(MAKE) test-cluster)

test-cluster: ## Test the provider kubernetes on a one-node cluster (root on Debian); ARGS go to `go test`
	@$(MAKE) -j2 build deps
	AGENTBOX_TEST_BINARY='$(CURDIR)/dist/agentbox' $(WITH_ENGINE) \
		go test -tags cluster -vet=off -count 1 -parallel 4 -exec '$(CURDIR)/scripts/cluster.sh' $(ARGS) ./e2e/cluster

stress: ## Test under load and faults (root on Linux); TESTS=Load or Fault runs one half, ARGS go to the tests
	@$(MAKE) -j2 build deps
	AGENTBOX_TEST_BINARY='$(CURDIR)/dist/agentbox' $(WITH_ENGINE) \
		go test -tags stress -vet=off -count 1 -v -timeout 90m -run '^Test$(TESTS)' ./e2e/stress $(ARGS)

fuzz: ## Fuzz each parser for FUZZTIME (10s); TESTS picks targets by name
	@FUZZTIME='$(FUZZTIME)' TESTS='$(TESTS)' scripts/fuzz.sh

race: guests deps ## Run all tests with the race detector, in agentbox too; needs a C compiler; ARGS go to `go test`
	$(WITH_ENGINE) scripts/race.sh $(ARGS)

lint: guests $(MACOS_MOD) ## Run the linters, and check that generated files are current
	go vet -tags $(TAGS) ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet -modfile $(MACOS_MOD) -tags $(TAGS) ./cmd/agentbox ./internal/...
	golangci-lint run
	shellcheck -x scripts/*.sh .ci/run
	actionlint .github/workflows/*.yml
	[ -z "$$(git remote)" ] || goreleaser check # it reads the repository's name from a remote
	go run ./scripts/generate -check

# For building macOS binaries without cgo, on any machine; see scripts/macos/fsevents.
$(MACOS_MOD): go.mod go.sum
	cp go.mod $@ && cp go.sum $(@:.mod=.sum)
	go mod edit -replace github.com/fsnotify/fsevents=./scripts/macos/fsevents $@

bench: ## Compare with Docker's own commands; ARGS=-h lists the options
	@$(MAKE) -j2 build engine
	@$(WITH_ENGINE) go run ./bench $(ARGS)

picture: ## Draw the README's picture from a real session
	@$(MAKE) -j2 build deps
	$(WITH_ENGINE) go test -tags $(TAGS) -vet=off -count 1 ./e2e -run TestManualPicture -picture

deps: ## Install what the tests need, and see that an engine runs
	@scripts/deps.sh

engine: ## See that an engine runs, and print its address
	@scripts/engine.sh start

engine-stop: ## Stop the private engine
	@scripts/engine.sh stop

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-12s %s\n", $$1, $$2 }' Makefile
