#!/usr/bin/env bash
# Usage: pack.sh BUILD_FOLDER ARCHIVE
# Makes the hardware kit from the programs of that build. KIT_ARCHS lists the CUDA architectures of
# the prebuilt examples; HEDDLE_TEST_NVCC names the compiler if it is not on PATH.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
build=$(realpath "$1") archive=$(realpath -m "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
kit=$scratch/heddle-hardware-kit
mkdir -p "$kit"/{bin,spare,lib,prebuilt,licences}

quietly() { "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" >&2 && return 1; }; }

quietly cmake --install "$build" --strip --prefix "$scratch/installed"
cp "$scratch/installed/bin/heddle" "$kit/bin"
cp -r "$scratch"/installed/share/doc/heddle/{LICENSE,NOTICE,licences/.} "$kit/licences"
cp -r "$scratch/installed/share/doc/heddle/examples/matmul" "$kit/matmul"
strip -o "$kit/bin/record-nvml" "$build/record-nvml"
cp "$project/hardware-kit/run.sh" "$kit"

# Usage: add_notice FILE; of the Debian package that has it.
add_notice() {
  local package
  package=$(dpkg-query --search "*/$(basename "${1%/*}")/${1##*/}" | sed -n '1s/[:,].*//p')
  cp -L "/usr/share/doc/$package/copyright" "$kit/licences/$package"
}

# Usage: add_program FILE; it finds its libraries in the kit, and takes only glibc from the machine.
add_program() {
  local library
  install -m 755 "$1" "$kit/spare"
  add_notice "$1"
  # shellcheck disable=SC2016 # for the loader to fill in
  patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$kit/spare/${1##*/}"
  for library in $(ldd "$1" | awk '$2 == "=>" && $1 !~ /^libc\.so/ { print $3 }'); do
    cp -L "$library" "$kit/lib"
    add_notice "$library"
  done
}
# These come last on PATH: AppArmor may allow only the machine's own bubblewrap.
add_program /usr/bin/bwrap
add_program /usr/bin/git
ln -s git "$kit/spare/git-upload-pack"

# For a machine without a toolkit. The CUDA runtime is linked statically.
cp -r "$kit/matmul" "$scratch/matmul"
for planted in OFF ON; do
  quietly cmake -S "$scratch/matmul" --preset cuda -DMATMUL_PLANT_OVERRUN=$planted \
    -DCMAKE_CUDA_COMPILER="${HEDDLE_TEST_NVCC:-nvcc}" \
    -DCMAKE_CUDA_ARCHITECTURES="${KIT_ARCHS:-75;80-real;90-real;100-real;120-real}" \
    -DCMAKE_EXE_LINKER_FLAGS='-static-libstdc++ -static-libgcc'
  quietly cmake --build "$scratch/matmul/build" --parallel "$(nproc)"
  if [[ $planted == ON ]]; then
    strip -o "$kit/prebuilt/mul_mat_ops_planted" "$scratch/matmul/build/mul_mat/mul_mat_ops"
    continue
  fi
  for program in mul_mat/mul_mat_ops transport/{transport_test,bandwidth}; do
    strip -o "$kit/prebuilt/${program#*/}" "$scratch/matmul/build/$program"
  done
done

tar -C "$scratch" --owner=0 --group=0 --mode=a+rX -czf "$archive" heddle-hardware-kit
echo "Made $archive ($(du -m "$archive" | cut -f1) MiB). On the GPU's machine, unpack it and run heddle-hardware-kit/run.sh."
