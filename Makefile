# Every target compiles with the same flags, so the dependencies compile once.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

TAGS := prebuiltguest
PREFIX ?= $(HOME)/.local

.PHONY: build guests

build: guests ## Build dist/agentbox
	go build -tags $(TAGS) -ldflags '-s -w' -o dist/agentbox ./cmd/agentbox

guests: ## Build the Linux programs that agentbox embeds
	[ ! -d cmd/agentbox-guest ] || for arch in amd64 arm64; do \
		GOOS=linux GOARCH=$$arch go build -buildvcs=false -ldflags '-s -w' \
			-o internal/guestbin/prebuilt/agentbox-guest-$$arch ./cmd/agentbox-guest || exit; \
	done
