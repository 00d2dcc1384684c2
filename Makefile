# Each target installs the Debian packages that it lacks, and says so. None of them brings a service along.
.PHONY: build install package hardware-kit demo test-build basic-tools integration-tools quick test \
	test-integration test-all test-pytorch sanitize-build sanitize fuzz lint format bench clean
.NOTPARALLEL:

# Huge pages for its heap save the compiler about a fifth of its time.
COMPILE = GLIBC_TUNABLES=glibc.malloc.hugetlb=1 cmake --build
WARNINGS = -DHEDDLE_WERROR=$(or $(WERROR),OFF) --log-level=WARNING
CUDA_HEADERS = -DHEDDLE_NVML_PREFIX="$$(scripts/conda-package.sh cuda-nvml-dev)" \
	-DHEDDLE_CUDA_PREFIX="$$(scripts/conda-package.sh cuda-cudart-dev)"

build:
	@scripts/install-packages.sh build run
	@test -f build/build.ninja || cmake --preset default
	@$(COMPILE) build --target heddle

# It builds nothing, so that `sudo make install` leaves no file of root's in build/.
install:
	@test -x build/heddle || { echo 'Run "make build" first.' >&2; exit 1; }
	@cmake --install build --strip --prefix "$(or $(PREFIX),/usr/local)" >/dev/null
	@rm -f build/install_manifest.txt
	@echo "Installed $(or $(PREFIX),/usr/local)/bin/heddle"

package: build
	@cd build && cpack

hardware-kit: build
	@scripts/install-packages.sh kit
	@$(COMPILE) build --target record-nvml
	@eval "$$(scripts/gpu-toolchains.sh nvcc)" && hardware-kit/pack.sh build build/heddle-hardware-kit.tar.gz

demo: build
	@scripts/install-packages.sh demo
	@scripts/demo.sh

test-build:
	@scripts/install-packages.sh build run test-build
	@cmake --preset default -DHEDDLE_TESTS=ON $(WARNINGS) $(CUDA_HEADERS) >/dev/null
	@$(COMPILE) build

basic-tools:
	@scripts/install-packages.sh test

# It comes before test-build, which makes a stand-in for HIP only if HIP's headers are there.
integration-tools:
	@scripts/install-packages.sh test integration rigs kit
	@scripts/with-services.sh true
	@scripts/test-tools.sh >/dev/null

# tests/tiers.cmake says which tests are in which tier. ONLY narrows a target to the tests whose names
# match, as in `make test ONLY=Checkout`.
SELECT = $(if $(ONLY),--tests-regex '$(ONLY)') --label-regex

quick: basic-tools test-build
	@scripts/test.sh basic $(SELECT) '$(if $(ONLY),unit|basic,unit)'

test: basic-tools test-build
	@scripts/test.sh basic $(SELECT) 'unit|basic'

test-integration: integration-tools test-build
	@scripts/test.sh integration $(SELECT) integration

test-all: integration-tools test-build
	@scripts/test.sh integration $(SELECT) 'unit|basic|integration|exhaustive'

test-pytorch: integration-tools test-build
	@scripts/test.sh pytorch $(SELECT) pytorch

sanitize-build:
	@scripts/install-packages.sh build test-build
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	@$(COMPILE) build-sanitize --target heddle unit_tests

sanitize: integration-tools test-build sanitize-build
	@scripts/test-sanitized.sh

# Each target for a minute; or as in `make fuzz ONLY=journal TIME=600`.
fuzz:
	@scripts/install-packages.sh build fuzz
	@scripts/fuzz.sh $(or $(TIME),60) $(ONLY)

lint:
	@scripts/install-packages.sh build test-build format lint
	@cmake --preset lint $(WARNINGS) $(CUDA_HEADERS) >/dev/null
	@scripts/lint.sh

format:
	@scripts/install-packages.sh format
	@scripts/lint.sh --format

# Or some parts, as in `make bench ONLY="engines growth"`.
bench: build
	@scripts/install-packages.sh bench rigs
	@$(COMPILE) build --target fleet_simulation
	@scripts/with-services.sh bench/run.sh $(ONLY)

clean:
	rm -rf build build-sanitize build-lint build-fuzz
