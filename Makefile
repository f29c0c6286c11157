PREFIX ?= /usr/local

BUILD ?= build
CFLAGS ?= -O2 -g

.PHONY: build capi test check generate compare install clean

build: ## bin/parley, as one static binary
	CGO_ENABLED=0 go build -trimpath -o bin/parley ./cmd/parley

capi: ## the C library and its header, in $(BUILD)/lib and $(BUILD)/include
	go run -C capi ./gen $(abspath $(BUILD))
	CGO_ENABLED=1 go build -trimpath -buildmode=c-archive -o $(BUILD)/obj/go.a ./capi/lib
	$(MAKE) --no-print-directory $(BUILD)/lib/libmpi_abi.so

$(BUILD)/obj/library.o: capi/c/library.c capi/c/reduce.h $(BUILD)/include/mpi.h $(BUILD)/obj/crossings.h $(BUILD)/obj/entries.h
	$(CC) $(CFLAGS) -Wall -Wextra -fPIC -fexceptions -fno-omit-frame-pointer -I$(BUILD)/include -I$(BUILD)/obj -c -o $@ $<

# Go's runtime cannot be unloaded.
$(BUILD)/lib/libmpi_abi.so: $(BUILD)/obj/library.o $(BUILD)/obj/go.a capi/c/exports.map
	mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -pthread -o $@.1 $(filter-out %.map,$^) \
		-Wl,-soname,$(@F).1,--version-script,capi/c/exports.map,-z,nodelete,-z,defs
	ln -sf $(@F).1 $@

test:
	go test ./...

check: ## all that CI checks
	.ci/run

generate: ## the assembly kernels, and what derives from the table of the ABI
	go generate ./internal/kernel ./capi

compare: ## Parley against other MPIs; see bench/README.md
	bench/compare

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/parley "$(DESTDIR)$(PREFIX)/bin/parley"

clean:
	rm -rf bin $(BUILD)
