# What PyTorch asks of code that is built against it.

function(_heddle_gpu_fail_to_import package error)
  set(name "${package}")
  if(package STREQUAL "torch")
    set(name "PyTorch (torch)")
  endif()
  _heddle_gpu_fail("${Python_EXECUTABLE} cannot import ${name}:\n   ${error}"
    "Install it there (${Python_EXECUTABLE} -m pip install ${package}), or choose a Python that has it.")
endfunction()

# Sets `out` to one of the facts that torch_facts.py prints. Importing PyTorch takes seconds, so the
# script runs only once for each Python.
function(_heddle_gpu_torch_fact out name)
  if(NOT Python_EXECUTABLE)
    _heddle_gpu_fail("no Python has been chosen." "Call find_python_from_executable first.")
  endif()
  get_property(facts GLOBAL PROPERTY "_heddle_gpu_torch_of_${Python_EXECUTABLE}")
  if(NOT facts)
    _heddle_gpu_script(script torch_facts.py)
    _heddle_gpu_run_python(facts "${script}")
    if(facts_error)
      _heddle_gpu_fail_to_import(torch "${facts_error}")
    endif()
    set_property(GLOBAL PROPERTY "_heddle_gpu_torch_of_${Python_EXECUTABLE}" "${facts}")
  endif()
  string(JSON value GET "${facts}" ${name})
  set(${out} "${value}" PARENT_SCOPE)
endfunction()

function(_heddle_gpu_torch_flags out language)
  _heddle_gpu_torch_fact(flags ${language}_flags)
  if(language STREQUAL "HIP")
    list(FILTER flags EXCLUDE REGEX "^-D(__HIP_NO_HALF_|USE_ROCM)")
    list(APPEND flags -DUSE_ROCM -DENABLE_FP8 -U__HIP_NO_HALF_CONVERSIONS__
         -U__HIP_NO_HALF_OPERATORS__ -fno-gpu-rdc)
  else()
    # Only a CUDA build of PyTorch sets CUDA_VERSION.
    set(versions ${CUDAToolkit_VERSION} ${CUDA_VERSION} ${CMAKE_CUDA_COMPILER_VERSION} 0)
    list(GET versions 0 version)
    if(version VERSION_GREATER_EQUAL 11.8)
      list(APPEND flags -DENABLE_FP8)
    endif()
    if(version VERSION_GREATER_EQUAL 12.0)
      list(FILTER flags EXCLUDE REGEX "^-D__CUDA_NO_(HALF|BFLOAT16)")
    endif()
  endif()
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

# Finds the Python named by a target's parsed arguments, and records its PyTorch's back end, which
# influences the choice of back end.
macro(_heddle_gpu_find_torch)
  set(_heddle_gpu_python ${arg_PYTHON} ${Python_EXECUTABLE} ${Python3_EXECUTABLE} python3)
  list(GET _heddle_gpu_python 0 _heddle_gpu_python)
  _heddle_gpu_find_python("${_heddle_gpu_python}" "${arg_PYTHON_VERSIONS}")
  _heddle_gpu_torch_fact(_heddle_gpu_torch_backend backend)
  set_property(GLOBAL PROPERTY _heddle_gpu_torch_backend "${_heddle_gpu_torch_backend}")
endmacro()

# If PyTorch was not built for the back end, wraps the target's compilers in
# explain_torch_header.sh. Such a PyTorch is not an error in itself, because many extensions compile
# with any PyTorch.
function(_heddle_gpu_explain_missing_headers target backend)
  _heddle_gpu_torch_fact(torch_backend backend)
  if(backend MATCHES "^(CPU|${torch_backend})$")
    return()
  endif()
  _heddle_gpu_torch_fact(version version)
  _heddle_gpu_script(script explain_torch_header.sh)
  string(REPLACE HIP ROCm platform ${backend})
  foreach(language CXX ${backend})
    get_property(launcher TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER
                 sh "${script}" ${target} ${platform} "${version}" "${Python_EXECUTABLE}" ${launcher})
  endforeach()
endfunction()

function(_heddle_gpu_link_torch target backend)
  foreach(fact version backend includes libraries abi)
    _heddle_gpu_torch_fact(torch_${fact} ${fact})
  endforeach()
  if(torch_backend AND NOT backend MATCHES "^(CPU|${torch_backend})$")
    _heddle_gpu_fail("PyTorch ${torch_version} was built for ${torch_backend}, and the back end is ${backend}."
      "Install a PyTorch for ${backend}, or set HEDDLE_GPU_BACKEND=${torch_backend}.")
  endif()
  target_include_directories(${target} SYSTEM PRIVATE ${torch_includes})
  target_compile_definitions(${target} PRIVATE ${torch_abi} TORCH_API_INCLUDE_EXTENSION_H)
  target_link_libraries(${target} PRIVATE ${torch_libraries})
endfunction()
