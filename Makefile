GO ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS = -s -w -X main.version=$(VERSION)
BUILD = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '$(LDFLAGS)'
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
FUZZTIME ?= 20s
# A folder with the peers' programs (floor/main.go, simpy_fifo.py).
PEERS ?= ../shared/bench
# The seed of the property tests; 0 picks a new one for each run.
export RAPID_SEED ?= 1

.PHONY: build install test test-gpu lint accuracy bench fuzz dist clean

build:
	$(BUILD) -o bin/gpuqsim ./cmd/gpuqsim

install:
	CGO_ENABLED=0 $(GO) install -trimpath -ldflags '$(LDFLAGS)' ./cmd/gpuqsim

test:
	$(GO) test -timeout 30m ./...

test-gpu:
	CGO_ENABLED=0 $(GO) test -count=1 -v -tags gpu -run '^TestGPU' ./experiments/matmul ./cmd/gpuqsim

lint:
	$(GO) vet -tags gpu ./...
	golangci-lint run --build-tags gpu ./...
	git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
	cd cmd/gpuqsim/internal/workbench && npm ci --silent && npm run --silent lint

accuracy:
	@log=$$($(GO) test -count=1 -v -run '^TestAccuracy' ./experiments/accuracy); status=$$?; \
		printf '%s\n' "$$log" | grep -Ev '^ *(=== |--- PASS|PASS$$)'; exit $$status

bench: build
	@$(GO) run ./experiments/bench -gpuqsim bin/gpuqsim -peers '$(PEERS)' $(BENCHFLAGS)

# Go's fuzzer sometimes reports the end of its own time as a failure, with no input.
# Such a target gets a second run, which must pass.
fuzz:
	@set -e; for package in $$($(GO) list ./...); do \
		for target in $$($(GO) test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			fuzz="$(GO) test -run ^$$ -fuzz ^$$target$$ -fuzztime $(FUZZTIME) -fuzzminimizetime 1x $$package"; \
			if log=$$($$fuzz 2>&1); then echo "$$log" | tail -n 3; continue; fi; \
			echo "$$log"; echo "$$log" | grep -qx ' *context deadline exceeded'; $$fuzz; \
		done; \
	done

dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%-*}; name=gpuqsim-$(VERSION)-$$platform; \
		mkdir -p dist/$$name; cp -R README.md CONTRIBUTING.md docs dist/$$name; \
		GOOS=$$os GOARCH=$${platform#*-} $(BUILD) -o dist/$$name/ ./cmd/gpuqsim; \
		if [ $$os = windows ]; then archive=$$name.zip; (cd dist && zip -qr $$archive $$name); \
		else archive=$$name.tar.gz; tar -C dist -czf dist/$$archive $$name; fi; \
		rm -r dist/$$name; echo dist/$$archive; \
	done

clean:
	rm -rf bin dist
