# Finding the compilers, and asking them what they can do.

# Sets `out` to the compiler that the user named, if any. Fails if there is no such program.
function(_heddle_gpu_named_compiler out language environment_variable)
  set(name "")
  if(CMAKE_${language}_COMPILER)
    list(JOIN CMAKE_${language}_COMPILER " " name)
    set(source CMAKE_${language}_COMPILER)
  elseif(NOT "$ENV{${environment_variable}}" STREQUAL "")
    set(name "$ENV{${environment_variable}}")
    set(source ${environment_variable})
  endif()
  set(path "")
  if(name)
    get_filename_component(path "${name}" PROGRAM PROGRAM_ARGS arguments)
    if(NOT EXISTS "${path}")
      _heddle_gpu_fail("${source} names \"${name}\", and there is no such program."
        "Give the path of the ${language} compiler, or unset ${source}.")
    elseif(arguments)
      set(CMAKE_${language}_COMPILER_ARG1 "${arguments}" CACHE STRING "Arguments to the compiler")
    endif()
  endif()
  set(${out} "${path}" PARENT_SCOPE)
endfunction()

function(_heddle_gpu_find_cuda_compiler out)
  _heddle_gpu_named_compiler(compiler CUDA CUDACXX)
  if(NOT compiler AND NOT CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit)
    find_program(_heddle_gpu_nvcc nvcc NO_CACHE PATH_SUFFIXES bin
      HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
      PATHS /usr/local/cuda /opt/cuda)
    set(compiler "${_heddle_gpu_nvcc}")
  endif()
  set(${out} "${compiler}" PARENT_SCOPE)
endfunction()

function(_heddle_gpu_find_rocm_program out name)
  find_program(_heddle_gpu_program ${name} NO_CACHE PATH_SUFFIXES bin
    HINTS ${ROCM_PATH} ENV ROCM_PATH ENV HIP_PATH PATHS /opt/rocm)
  set(${out} "${_heddle_gpu_program}" PARENT_SCOPE)
endfunction()

# Finds the Clang that hipcc runs. CMake needs that compiler, which is not always the `clang++` next
# to hipcc.
function(_heddle_gpu_find_hip_compiler out)
  _heddle_gpu_named_compiler(compiler HIP HIPCXX)
  set(hipcc "")
  if(compiler MATCHES "hipcc[^/]*$")
    set(hipcc "${compiler}")
    set(compiler "")
  elseif(NOT compiler AND NOT CMAKE_DISABLE_FIND_PACKAGE_HIP AND NOT CMAKE_DISABLE_FIND_PACKAGE_hip)
    _heddle_gpu_find_rocm_program(hipcc hipcc)
  endif()
  if(hipcc)
    # Given an architecture, hipcc does not look for GPUs. Without HIP_PLATFORM, Debian's hipcc
    # prefers nvcc.
    execute_process(COMMAND "${CMAKE_COMMAND}" -E env HIP_PLATFORM=amd
                            "${hipcc}" --offload-arch=gfx900 --version
                    OUTPUT_VARIABLE text ERROR_QUIET)
    if(text MATCHES "clang version ([0-9]+).*InstalledDir: ([^\n]+)")
      find_program(_heddle_gpu_clang NAMES clang++-${CMAKE_MATCH_1} clang++
                   PATHS "${CMAKE_MATCH_2}" NO_DEFAULT_PATH NO_CACHE)
      set(compiler "${_heddle_gpu_clang}")
    endif()
  endif()
  set(${out} "${compiler}" PARENT_SCOPE)
endfunction()

# Sets `out` to the folder that has ROCm's include/ and lib/.
function(_heddle_gpu_rocm_root out)
  get_filename_component(bin "${CMAKE_HIP_COMPILER}" DIRECTORY)
  _heddle_gpu_find_rocm_program(hipcc hipcc)
  get_filename_component(beside_hipcc "${hipcc}" DIRECTORY)
  foreach(root "${CMAKE_HIP_COMPILER_ROCM_ROOT}" "${bin}/../.." "${bin}/../../.." "${ROCM_PATH}"
               "$ENV{ROCM_PATH}" "${bin}/.." "${beside_hipcc}/.." /opt/rocm /usr)
    if(EXISTS "${root}/include/hip/hip_runtime.h")
      get_filename_component(root "${root}" ABSOLUTE)
      set(${out} "${root}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  _heddle_gpu_fail("there is a HIP compiler, ${CMAKE_HIP_COMPILER}, but no hip/hip_runtime.h."
    "Install HIP's headers (Debian: libamdhip64-dev), or set ROCM_PATH.")
endfunction()

# Debian keeps ROCm under lib/<triplet>. Its Clang does not look there for device libraries, and
# CMake before 3.28 does not look there for the hip-lang package. For such a ROCm, this function
# adds compiler flags, and creates a stand-in ROCm root that forwards to the package.
function(_heddle_gpu_adapt_to_multiarch)
  _heddle_gpu_rocm_root(root)
  set(lib "${root}/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
  set(config cmake/hip-lang/hip-lang-config.cmake)
  if(EXISTS "${root}/lib/${config}" OR NOT EXISTS "${lib}/${config}")
    return()
  endif()

  set(flags "$ENV{HIPFLAGS}")
  if(DEFINED CMAKE_HIP_FLAGS)
    set(flags "${CMAKE_HIP_FLAGS}")
  endif()
  if(NOT flags MATCHES "--rocm-path")
    string(APPEND flags " --rocm-path=${root}")
  endif()
  if(NOT flags MATCHES "--rocm-device-lib-path" AND EXISTS "${lib}/amdgcn/bitcode")
    string(APPEND flags " --rocm-device-lib-path=${lib}/amdgcn/bitcode")
  endif()
  set(CMAKE_HIP_FLAGS "${flags}" CACHE STRING "Flags of the HIP compiler" FORCE)
  set(CMAKE_HIP_FLAGS "${flags}" PARENT_SCOPE)

  if(NOT CMAKE_HIP_COMPILER_ROCM_ROOT)
    set(stand_in "${CMAKE_BINARY_DIR}/heddle-gpu/rocm")
    _heddle_gpu_write("${stand_in}/lib/${config}" "list(APPEND CMAKE_PREFIX_PATH \"${lib}/cmake\")
include(\"${lib}/${config}\")
list(POP_BACK CMAKE_PREFIX_PATH)\n")
    set(CMAKE_HIP_COMPILER_ROCM_ROOT "${stand_in}" PARENT_SCOPE)
  endif()
endfunction()

# Sets `out` to the output of the compiler's dry run, which lists the commands that it would run.
# `out` is empty if no suitable compiler is known.
function(_heddle_gpu_dry_run out language)
  set(text "")
  if(language STREQUAL "CUDA" AND CMAKE_CUDA_COMPILER MATCHES "nvcc[^/]*$")
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --dryrun ${ARGN} -c -x cu /dev/null
                    OUTPUT_VARIABLE text ERROR_VARIABLE text)
  elseif(language STREQUAL "HIP" AND CMAKE_HIP_COMPILER)
    separate_arguments(flags UNIX_COMMAND "${CMAKE_HIP_FLAGS}")
    execute_process(COMMAND "${CMAKE_HIP_COMPILER}" "-###" ${flags} ${ARGN} -c -x hip /dev/null
                    OUTPUT_VARIABLE text ERROR_VARIABLE text)
  endif()
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Sets `out` to the reason why the compiler cannot build for an entry, or to an empty string. Any
# other problem with the compiler is left for enable_language to report.
function(_heddle_gpu_compiler_lacks out language entry)
  set(${out} "" PARENT_SCOPE)
  if(language STREQUAL "HIP")
    _heddle_gpu_dry_run(answer HIP --offload-arch=${entry})
    if(answer MATCHES "error: (invalid target ID|unsupported [A-Z]+ gpu arch)")
      set(${out} "the compiler does not have it" PARENT_SCOPE)
    elseif(answer MATCHES "error: cannot find ROCm device library for")
      set(${out} "this ROCm has no device library for it" PARENT_SCOPE)
    endif()
    return()
  endif()

  string(REGEX MATCH "^([0-9]+)[af]?" name "${entry}")
  set(number ${CMAKE_MATCH_1})
  _heddle_gpu_dry_run(answer CUDA -arch=compute_${name})
  # If there is no nvcc to ask, the toolkit's version shows which architectures it has dropped.
  set(version "${CMAKE_CUDA_COMPILER_VERSION}")
  if(CMAKE_CUDA_COMPILER_ID STREQUAL "Clang" OR NOT version)
    set(version "${CUDAToolkit_VERSION}")
  endif()
  if(answer MATCHES "Unsupported gpu architecture|is not defined for option"
     OR (version VERSION_GREATER_EQUAL 13 AND number LESS 75)
     OR (version VERSION_GREATER_EQUAL 12 AND number LESS 50))
    set(${out} "the compiler does not have it" PARENT_SCOPE)
  endif()
endfunction()

function(_heddle_gpu_compiler_default out language)
  _heddle_gpu_dry_run(answer ${language})
  set(${out} "" PARENT_SCOPE)
  if(answer MATCHES "__CUDA_ARCH__=([0-9]+)0|\"-target-cpu\" \"(gfx[0-9a-f]+)\"")
    set(${out} "${CMAKE_MATCH_1}${CMAKE_MATCH_2}" PARENT_SCOPE)
  endif()
endfunction()

function(_heddle_gpu_nvcc_entries out)
  set(text "")
  if(CMAKE_CUDA_COMPILER)
    execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE text ERROR_QUIET)
  endif()
  string(REGEX MATCHALL "[0-9]+" entries "${text}")
  list(TRANSFORM entries APPEND -real)
  set(${out} "${entries}" PARENT_SCOPE)
endfunction()

# Sets `out` to the architectures of this machine's GPUs. In script mode (cmake -P) the list is
# empty, because a script's result must not depend on the machine's GPUs.
function(_heddle_gpu_local_arches out language)
  set(text "")
  if(language STREQUAL "CUDA" AND NOT CMAKE_SCRIPT_MODE_FILE)
    execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                    OUTPUT_VARIABLE text ERROR_QUIET TIMEOUT 30)
  elseif(EXISTS /dev/kfd AND NOT CMAKE_SCRIPT_MODE_FILE)
    _heddle_gpu_find_rocm_program(enumerator rocm_agent_enumerator)
    execute_process(COMMAND "${enumerator}" -t GPU OUTPUT_VARIABLE text ERROR_QUIET TIMEOUT 30)
  endif()
  string(REGEX MATCHALL "[^\n]+" arches "${text}")
  list(TRANSFORM arches REPLACE ":.*" "")
  list(FILTER arches INCLUDE REGEX "^([0-9]+\\.[0-9]|gfx[1-9][0-9a-f]+)$")
  list(REMOVE_DUPLICATES arches)
  set(${out} "${arches}" PARENT_SCOPE)
endfunction()
