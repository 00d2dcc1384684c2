# Each target installs the packages that it lacks, and says so.
.PHONY: build demo test quick lint format bench clean test-build
.NOTPARALLEL:

build:
	@scripts/install-packages.sh build
	@test -f build/build.ninja || cmake --preset default
	@cmake --build build --target heddle

demo: build
	@scripts/install-packages.sh run demo
	@scripts/demo.sh

test-build:
	@scripts/install-packages.sh build run test containers fleet results gpu
	@cmake --preset default -DHEDDLE_TESTS=ON -DHEDDLE_WERROR=$(or $(WERROR),OFF) --log-level=WARNING \
		-DHEDDLE_NVML_PREFIX="$$(scripts/conda-package.sh cuda-nvml-dev)" >/dev/null
	@cmake --build build

test: test-build
	@scripts/test.sh

# The unit tests alone; or any tests by name, as in `make quick ONLY=Checkout`.
quick: test-build
	@scripts/test.sh $(if $(ONLY),--tests-regex '$(ONLY)',--label-regex unit)

lint: test-build
	@scripts/install-packages.sh lint
	@scripts/lint.sh

format:
	@scripts/install-packages.sh lint
	@scripts/lint.sh --format

bench: build
	@scripts/install-packages.sh run bench containers fleet
	@cmake --build build --target fleet_simulation
	@bench/run.sh

clean:
	rm -rf build build-sanitize
