# Enabling the back end's language, and saying what was chosen.

# Sets what enable_language needs in order to find the compiler of the chosen back end.
macro(_heddle_gpu_prepare_language)
  if(NOT CMAKE_${HEDDLE_GPU_BACKEND}_COMPILER_LOADED)
    get_property(CMAKE_${HEDDLE_GPU_BACKEND}_COMPILER GLOBAL PROPERTY _heddle_gpu_compiler)
    set(CMAKE_${HEDDLE_GPU_BACKEND}_COMPILER "${CMAKE_${HEDDLE_GPU_BACKEND}_COMPILER}"
        CACHE FILEPATH "${HEDDLE_GPU_BACKEND} compiler" FORCE)
    if(HEDDLE_GPU_BACKEND STREQUAL "HIP")
      # CMake 3.28 and later would ask hipconfig, which may choose the NVIDIA platform if nvcc
      # exists.
      if(NOT CMAKE_HIP_PLATFORM AND NOT CMAKE_HIP_COMPILER MATCHES "nvcc[^/]*$")
        set(CMAKE_HIP_PLATFORM amd)
      endif()
      _heddle_gpu_adapt_to_multiarch()
    endif()
  endif()
endmacro()

# Sets HEDDLE_GPU_ARCHITECTURES from the ARCHITECTURES and SUPPORTED among the parsed arguments.
function(_heddle_gpu_choose_arches)
  # A project's own list has both vendors' architectures. Drop the other vendor's without a warning.
  _heddle_gpu_words(words ${arg_ARCHITECTURES})
  if(HEDDLE_GPU_BACKEND STREQUAL "CUDA")
    list(FILTER words EXCLUDE REGEX "^gfx")
  else()
    list(FILTER words EXCLUDE REGEX "^(sm|compute|[0-9A-Z])")
  endif()
  _heddle_gpu_resolve_arches(arches ${HEDDLE_GPU_BACKEND} "${words}" "${arg_SUPPORTED}")
  set(HEDDLE_GPU_ARCHITECTURES "${arches}" PARENT_SCOPE)
  set(_heddle_gpu_arches_origin "${arches_origin}" PARENT_SCOPE)
endfunction()

function(_heddle_gpu_summarize language reason arches origin)
  if(language STREQUAL "CPU")
    _heddle_gpu_say(STATUS "back end CPU (${reason}); no GPU code is built")
    return()
  endif()
  set(toolkit "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
  list(JOIN arches " " arches)
  _heddle_gpu_say(STATUS "back end ${language} (${reason}); toolkit ${toolkit} at \
${CMAKE_${language}_COMPILER}; architectures ${arches} (from ${origin})")
endfunction()

# CMake tests the compiler with CMAKE_<LANG>_ARCHITECTURES, so that variable must hold usable
# architectures before enable_language. The variable keeps them afterwards, for the project's other
# targets.
macro(_heddle_gpu_enable_language language)
  if(NOT CMAKE_${language}_COMPILER_LOADED)
    set(_heddle_gpu_before_CMAKE_${language}_ARCHITECTURES "${CMAKE_${language}_ARCHITECTURES}")
    set(_heddle_gpu_assigned_CMAKE_${language}_ARCHITECTURES "${HEDDLE_GPU_ARCHITECTURES}")
    set(CMAKE_${language}_ARCHITECTURES "${HEDDLE_GPU_ARCHITECTURES}")
    enable_language(${language})
    _heddle_gpu_keep_language_for_folder(${language})
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _heddle_gpu_fill_in_arches ${language})")
  endif()
endmacro()

# Restores a language's variables at the end of the folder, where CMake needs them. If one of the
# project's functions enabled the language, the variables would otherwise end with that function.
function(_heddle_gpu_keep_language_for_folder language)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX "^_?CMAKE_(.*_)?${language}")
  set(code "")
  foreach(name IN LISTS names)
    string(APPEND code "set(${name} [=[${${name}}]=])\n")
  endforeach()
  cmake_language(EVAL CODE "cmake_language(DEFER CALL cmake_language EVAL CODE [==[
    if(NOT CMAKE_${language}_COMPILER_LOADED)
      ${code}
    endif()]==])")
endfunction()

# Sets the architectures of the folder's targets that have none. A program that was defined before
# the language was enabled needs them to link GPU code.
function(_heddle_gpu_fill_in_arches language)
  get_directory_property(targets BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(own TARGET ${target} PROPERTY ${language}_ARCHITECTURES)
    if("${own}" STREQUAL "")
      set_property(TARGET ${target} PROPERTY ${language}_ARCHITECTURES ${CMAKE_${language}_ARCHITECTURES})
    endif()
  endforeach()
endfunction()

# Chooses the back end and enables its language. This is a macro because enable_language sets
# variables in its caller's scope.
macro(_heddle_gpu_enable_backend)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    enable_language(CXX)
  endif()
  _heddle_gpu_choose_backend()
  set(HEDDLE_GPU_ARCHITECTURES "")
  if(NOT HEDDLE_GPU_BACKEND STREQUAL "CPU")
    _heddle_gpu_prepare_language()
    _heddle_gpu_choose_arches()
    _heddle_gpu_enable_language(${HEDDLE_GPU_BACKEND})
  endif()
  get_property(_heddle_gpu_reason GLOBAL PROPERTY _heddle_gpu_backend_reason)
  _heddle_gpu_summarize(${HEDDLE_GPU_BACKEND} "${_heddle_gpu_reason}" "${HEDDLE_GPU_ARCHITECTURES}"
                        "${_heddle_gpu_arches_origin}")
endmacro()

# Enables the back end. The arguments become the defaults of the targets in this folder and below.
function(heddle_gpu_enable)
  cmake_parse_arguments(arg "" "" "ARCHITECTURES;SUPPORTED" ${ARGN})
  _heddle_gpu_check_arguments(heddle_gpu_enable "[ARCHITECTURES ...] [SUPPORTED ...]")
  if(ARGC GREATER 0)
    set(_heddle_gpu_defaults ${ARGN})
    set(_heddle_gpu_defaults ${ARGN} PARENT_SCOPE)
  endif()
  set(_heddle_gpu_arguments "")
  _heddle_gpu_parse_target_arguments()
  _heddle_gpu_note_variables()
  _heddle_gpu_enable_backend()
  _heddle_gpu_pass_up_variables()
endfunction()

# When used as CMAKE_PROJECT_INCLUDE, this file prepares HIP for a project that enables the language
# itself.
if(CMAKE_PROJECT_INCLUDE AND HEDDLE_GPU_BACKEND STREQUAL "HIP" AND CMAKE_CXX_COMPILER_LOADED)
  _heddle_gpu_choose_backend()
  _heddle_gpu_prepare_language()
endif()
