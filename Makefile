PREFIX ?= /usr/local

BUILD ?= build
CFLAGS ?= -O2 -g
ifeq ($(origin FC),default)
FC = gfortran
endif

.PHONY: build capi fortran release test check generate compare install install-go install-c install-fortran clean

build: ## bin/parley, as one static binary
	CGO_ENABLED=0 go build -trimpath -o bin/parley ./cmd/parley

release: ## archives for each of $(PLATFORMS), or for all, and their checksums, in $(BUILD)/release
	go run ./internal/release $(BUILD)/release $(PLATFORMS)

capi: ## the C library and its header, in $(BUILD)/lib and $(BUILD)/include
	go run -C capi ./gen $(abspath $(BUILD))
	CGO_ENABLED=1 go build -trimpath -buildmode=c-archive -o $(BUILD)/obj/go.a ./capi/lib
	$(MAKE) --no-print-directory $(BUILD)/lib/libmpi_abi.so

$(BUILD)/obj/library.o: capi/c/library.c capi/c/reduce.h $(BUILD)/include/mpi.h $(BUILD)/obj/crossings.h $(BUILD)/obj/entries.h
	$(CC) $(CFLAGS) -Wall -Wextra -fPIC -fexceptions -fno-omit-frame-pointer -I$(BUILD)/include -I$(BUILD)/obj -c -o $@ $<

$(BUILD)/obj/signals.o: capi/c/signals.c
	$(CC) $(CFLAGS) -Wall -Wextra -fPIC -c -o $@ $<

# Go's runtime cannot be unloaded.
$(BUILD)/lib/libmpi_abi.so: $(BUILD)/obj/library.o $(BUILD)/obj/go.a $(BUILD)/obj/signals.o capi/c/exports.map
	mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -pthread -o $@.1 $(filter-out %.map,$^) -lm \
		-Wl,-soname,$(@F).1,--version-script,capi/c/exports.map,-z,nodelete,-z,defs
	ln -sf $(@F).1 $@

MODULES = parley_mpi_base mpi mpi_f08

fortran: capi ## the Fortran library, mpif.h and the modules, in the same places
	$(MAKE) --no-print-directory $(BUILD)/lib/libmpifort_abi.so

$(BUILD)/obj/fortran.o: $(wildcard capi/fortran/*.[ch]) $(BUILD)/include/mpi.h $(BUILD)/obj/procedures.h $(BUILD)/obj/sentinels.h
	$(CC) $(CFLAGS) -Wall -Wextra -fPIC -fexceptions -fno-omit-frame-pointer -I$(BUILD)/include -I$(BUILD)/obj -c -o $@ capi/fortran/library.c

$(BUILD)/obj/%.o: $(BUILD)/obj/%.f90
	$(FC) $(FFLAGS) -fPIC -fno-omit-frame-pointer -ffree-line-length-none -J$(BUILD)/include -c -o $@ $<

$(BUILD)/obj/flush.o: capi/fortran/flush.f90
	$(FC) $(FFLAGS) -fPIC -c -o $@ $<

$(BUILD)/obj/mpi.o $(BUILD)/obj/mpi_f08.o: $(BUILD)/obj/parley_mpi_base.o

# It must stay loaded, since threads call it as they exit.
$(BUILD)/lib/libmpifort_abi.so: $(BUILD)/obj/fortran.o $(BUILD)/obj/flush.o $(MODULES:%=$(BUILD)/obj/%.o) | $(BUILD)/lib/libmpi_abi.so
	$(FC) $(LDFLAGS) -shared -pthread -o $@.1 $^ -L$(@D) -lmpi_abi -Wl,-soname,$(@F).1,-rpath,'$$ORIGIN',--enable-new-dtags,-z,nodelete,-z,defs
	ln -sf $(@F).1 $@

test:
	go test ./...

check: ## all that CI checks
	.ci/run

generate: ## the assembly kernels, and what derives from the table of the ABI
	go generate ./internal/kernel/... ./capi

compare: ## Parley against other MPIs; see bench/README.md
	bench/compare

ROOT = $(DESTDIR)$(PREFIX)
has = $(shell command -v $(firstword $(1)) 2>/dev/null)

install: install-go ## all that this machine has compilers for, under $(PREFIX)
ifeq ($(and $(filter Linux,$(shell uname)),$(call has,$(CC))),)
	@echo "Installed without the C and Fortran libraries, which need Linux and a C compiler ($(CC))."
else ifeq ($(call has,$(FC)),)
	$(MAKE) --no-print-directory install-c
	@echo "Installed without the Fortran library, which needs a Fortran compiler ($(FC))."
else
	$(MAKE) --no-print-directory install-fortran
endif

install-go: build
	mkdir -p "$(ROOT)/bin"
	install -m 755 bin/parley "$(ROOT)/bin/parley"

# Through mpif.h, a program passes buffers of many types to one procedure.
FORTRAN_OPTIONS = -fallow-argument-mismatch
fill = sed 's|@CC@|$(CC)|; s|@CXX@|$(CXX)|; s|@FC@|$(FC)|; s|@FORTRAN_OPTIONS@|$(FORTRAN_OPTIONS)|' capi/install/$(1) >$(BUILD)/obj/$(1)
aliases = for name in $(3); do ln -sf $(2) "$(ROOT)/$(1)/$$name"; done

install-c: install-go capi
	mkdir -p "$(ROOT)/include" "$(ROOT)/lib/pkgconfig"
	$(call fill,wrapper.sh)
	install -m 755 $(BUILD)/obj/wrapper.sh "$(ROOT)/bin/mpicc"
	install -m 644 $(BUILD)/include/mpi.h "$(ROOT)/include"
	install -m 755 $(BUILD)/lib/libmpi_abi.so.1 "$(ROOT)/lib"
	install -m 644 capi/install/parley.pc "$(ROOT)/lib/pkgconfig"
	$(call aliases,bin,parley,mpiexec mpirun)
	$(call aliases,bin,mpicc,mpicxx mpic++ mpiCC)
	$(call aliases,lib,libmpi_abi.so.1,libmpi_abi.so)
	$(call aliases,lib/pkgconfig,parley.pc,mpi.pc mpi-c.pc mpi-cxx.pc)

install-fortran: install-c fortran
	$(call fill,parley-fort.pc)
	install -m 644 $(BUILD)/include/mpif.h $(MODULES:%=$(BUILD)/include/%.mod) "$(ROOT)/include"
	install -m 755 $(BUILD)/lib/libmpifort_abi.so.1 "$(ROOT)/lib"
	install -m 644 $(BUILD)/obj/parley-fort.pc "$(ROOT)/lib/pkgconfig"
	$(call aliases,bin,mpicc,mpifort mpif90 mpif77)
	$(call aliases,lib,libmpifort_abi.so.1,libmpifort_abi.so)
	$(call aliases,lib/pkgconfig,parley-fort.pc,mpi-fort.pc)

clean:
	rm -rf bin $(BUILD)
