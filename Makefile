# Build tags choose the tests. None of them ever skips.
#   (none)  needs only Go
#   vm      boots guests, or needs a C compiler
#   rxe     runs inside a guest, and has RXE in its name
#   full    is too long for CI, and has Full in its name
#   dist    runs the archives on an old glibc, which it gets with micromamba

LINT_VERSION := v2.15.0
LINT := bin/golangci-lint-$(LINT_VERSION)
RDMACTL := $(CURDIR)/bin/rdmactl
MODULES := . examples/adaptive-policy

# A guest takes every core, so those packages run one at a time.
ONE_BY_ONE := go test -p 1 -timeout 30m
IN_GUEST := -exec "'$(RDMACTL)' vm -n 4 --"
# The packages that have a test file whose build constraint matches.
tagged = $(shell grep -rlE '^//go:build $(1)$$' --include='*_test.go' agent cmd examples/c-messenger fixtures internal msgr runner spec | xargs dirname | sort -u | sed 's|^|./|')
# Under emulation the race detector is slow. These suites have it all the same, and
# cover the agent, its threads and the device.
RACE_WITH_DEVICES := ./fixtures/programs ./fixtures/internal/nulldev ./msgr/verbs/ibv
# These are slow under the detector. They have it only in test-long.
SLOW_TO_RACE := ./fixtures/bugs ./fixtures/cli ./spec
# These are slow under it too, and start no goroutine.
NO_RACE := ./fixtures/api ./internal/history/shift ./internal/network

.PHONY: build deps test test-quick test-race test-vm test-rxe test-long test-full test-dist lint lint-c cross dist observer bench

build:
	go build -o bin/rdmactl ./cmd/rdmactl

deps:
	scripts/install-deps

test-quick:
	for module in $(MODULES); do go -C $$module test ./... || exit; done

test: deps test-race test-vm test-rxe

test-race:
	go test -race -timeout 30m $(filter-out $(shell go list $(SLOW_TO_RACE) $(NO_RACE)),$(shell go list ./...))
	go test $(SLOW_TO_RACE) $(NO_RACE)
	go -C examples/adaptive-policy test -race ./...

test-vm: deps
	$(ONE_BY_ONE) -tags vm -race $(filter $(RACE_WITH_DEVICES),$(call tagged,vm))
	$(ONE_BY_ONE) -tags vm $(filter-out $(RACE_WITH_DEVICES),$(call tagged,vm))
	go -C examples/adaptive-policy test ./adaptive -lab vm

test-rxe: deps build
	$(ONE_BY_ONE) -tags rxe $(IN_GUEST) -run RXE -race $(filter $(RACE_WITH_DEVICES),$(call tagged,rxe))
	$(ONE_BY_ONE) -tags rxe $(IN_GUEST) -run RXE $(filter-out $(RACE_WITH_DEVICES),$(call tagged,rxe))

test-full: cross test test-long

test-long: deps build
	go test -race -timeout 30m $(SLOW_TO_RACE)
	$(ONE_BY_ONE) -tags rxe $(IN_GUEST) -run RXE -race ./fixtures/local
	$(ONE_BY_ONE) -tags vm -race ./internal/guest
	$(ONE_BY_ONE) -tags full -run Full $(call tagged,full)
	$(ONE_BY_ONE) -tags rxe,full $(IN_GUEST) -run 'Full.*RXE|RXE.*Full' $(call tagged,rxe && full)

test-dist: deps
	$(ONE_BY_ONE) -tags dist ./fixtures/dist

lint: $(LINT) lint-c
	for module in $(MODULES); do (cd $$module && go vet -tags rxe,vm,full,dist ./... && '$(CURDIR)/$(LINT)' run ./...) || exit; done

lint-c: deps
	cppcheck --quiet --error-exitcode=1 --enable=warning,portability,performance --inline-suppr --std=c11 --library=posix,gnu \
		-DSOURCE_DIGEST='""' $(shell find internal/observe/c internal/standin/c examples -name '*.c') fixtures/internal/nulldev/c/loopback.c

$(LINT):
	GOBIN='$(CURDIR)/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
	mv bin/golangci-lint $@

cross:
	for os in linux darwin; do CGO_ENABLED=0 GOOS=$$os GOARCH=arm64 go build -o /dev/null ./cmd/rdmactl || exit; done

dist:
	scripts/dist dist

# The built libraries are committed, so that go install needs no C compiler.
observer:
	scripts/install-deps observer
	go generate ./internal/observe

bench: deps
	go run ./fixtures/bench $(BENCH)
