name: Build
description: Configures and builds the project in build/.
inputs:
  build-type:
    description: CMake's build type.
    default: Release
  tile:
    description: The tile size of the product.
    required: true
runs:
  using: composite
  steps:
    - name: Configure
      shell: bash
      env:
        BUILD_TYPE: ${{ inputs.build-type }}
        TILE: ${{ inputs.tile }}
      run: cmake -B build -G Ninja -DCMAKE_BUILD_TYPE="$BUILD_TYPE" -DMATMUL_TILE="$TILE" --log-level=WARNING
    - name: Compile
      shell: bash
      run: cmake --build build
