PREFIX ?= /usr/local

.PHONY: build test check generate compare install clean

build: ## bin/parley, as one static binary
	CGO_ENABLED=0 go build -trimpath -o bin/parley ./cmd/parley

test:
	go test ./...

check: ## all that CI checks
	.ci/run

generate: ## the assembly kernels
	go generate ./internal/kernel

compare: ## Parley against other MPIs; see bench/README.md
	bench/compare

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/parley "$(DESTDIR)$(PREFIX)/bin/parley"

clean:
	rm -rf bin
