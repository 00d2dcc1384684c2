name: Build
description: Configures and builds the project in build/, with the preset that fits the architecture.
inputs:
  arch:
    description: >-
      "cpu", or architectures such as "sm_80 sm_90" or "gfx942". A job that has a GPU coming
      compiles for that one alone, which heddle names in HEDDLE_GPU_ARCHS.
  options:
    description: Arguments for CMake, one on each line.
runs:
  using: composite
  steps:
    - name: Configure
      shell: bash
      env:
        ARCH: ${{ inputs.arch }}
        OPTIONS: ${{ inputs.options }}
      run: |
        [[ $ARCH == cpu ]] || export HEDDLE_GPU_ARCHS=${HEDDLE_GPU_ARCHS:-$ARCH}
        case $ARCH,${HEDDLE_GPU_ARCHS-} in
          cpu,*) preset=cpu ;;
          *,sm_*) preset=cuda ;;
          *,gfx*) preset=hip ;;
          *) echo "::error::No architecture is known. Set the variable ARCH, as to sm_90, gfx942 or cpu." && exit 1 ;;
        esac
        if command -v ninja >/dev/null; then export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}; fi
        mapfile -t options < <(grep . <<<"$OPTIONS")
        cmake --preset "$preset" "${options[@]}"
    - name: Compile
      shell: bash
      run: cmake --build build --parallel "$(nproc)"
