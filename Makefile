# Each target installs the Debian packages that it lacks, and says so.
.PHONY: build install package hardware-kit demo test test-pytorch quick sanitize fuzz lint format bench clean test-build test-tools
.NOTPARALLEL:

build:
	@scripts/install-packages.sh build run
	@test -f build/build.ninja || cmake --preset default
	@cmake --build build --target heddle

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
	@cmake --build build --target record-nvml
	@eval "$$(scripts/gpu-toolchains.sh nvcc)" && hardware-kit/pack.sh build build/heddle-hardware-kit.tar.gz

demo: build
	@scripts/install-packages.sh demo
	@scripts/demo.sh

test-build:
	@scripts/install-packages.sh build run test
	@cmake --preset default -DHEDDLE_TESTS=ON -DHEDDLE_WERROR=$(or $(WERROR),OFF) --log-level=WARNING \
		-DHEDDLE_NVML_PREFIX="$$(scripts/conda-package.sh cuda-nvml-dev)" \
		-DHEDDLE_CUDA_PREFIX="$$(scripts/conda-package.sh cuda-cudart-dev)" >/dev/null
	@cmake --build build

test-tools:
	@scripts/install-packages.sh containers fleet results gpu kit

test: test-tools test-build
	@scripts/test.sh

# The suites named CudaTorch..., which need a CUDA build of PyTorch: 3 GB from conda-forge, but no GPU.
test-pytorch: test-tools test-build
	@scripts/test.sh --cuda-torch

# The unit tests alone; or any tests by name, as in `make quick ONLY=Checkout`.
quick: $(if $(ONLY),test-tools) test-build
	@scripts/test.sh $(if $(ONLY),--tests-regex '$(ONLY)',--label-regex unit)

sanitize: test-tools test-build
	@scripts/test-sanitized.sh

# Each target for a minute; or as in `make fuzz ONLY=journal TIME=600`.
fuzz:
	@scripts/install-packages.sh build fuzz
	@scripts/fuzz.sh $(or $(TIME),60) $(ONLY)

# clang-tidy needs the headers of HIP too.
lint: test-tools test-build
	@scripts/install-packages.sh lint
	@scripts/lint.sh

format:
	@scripts/install-packages.sh lint
	@scripts/lint.sh --format

# Or some parts, as in `make bench ONLY="engines growth"`.
bench: build
	@scripts/install-packages.sh bench containers fleet
	@cmake --build build --target fleet_simulation
	@bench/run.sh $(ONLY)

clean:
	rm -rf build build-sanitize build-fuzz
