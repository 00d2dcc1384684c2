# HeddleGpu: one source tree for CUDA and HIP. The manual is docs/guides/cmake.md in heddle's repository.
#
# This file needs no other. It is generated from parts/ by bundle.cmake, so make changes there.
cmake_policy(VERSION 3.21...3.25)

# ---- parts/common.cmake

# Helpers for messages, arguments and the embedded scripts. State is kept in global properties,
# because the folder that includes this file need not be a parent of the folders that call its
# functions.

# Stops the configure step with an error. The lines are indented so that CMake does not wrap them.
function(_heddle_gpu_fail cause remedy)
  message(FATAL_ERROR " HeddleGpu: ${cause}\n ${remedy}")
endfunction()

# Prints a message, unless this configure step has already printed it.
function(_heddle_gpu_say level text)
  string(MD5 key "${text}")
  get_property(said GLOBAL PROPERTY _heddle_gpu_said_${key})
  if(said)
    return()
  endif()
  set_property(GLOBAL PROPERTY _heddle_gpu_said_${key} TRUE)
  if(level STREQUAL "WARNING")
    message(WARNING " HeddleGpu: ${text}")
  else()
    message(${level} "HeddleGpu: ${text}")
  endif()
endfunction()

# Splits the remaining arguments at spaces, commas and semicolons, as people write such lists.
function(_heddle_gpu_words out)
  string(REGEX MATCHALL "[^ \t\r\n,;\"'\\]+" words "${ARGN}")
  set(${out} "${words}" PARENT_SCOPE)
endfunction()

# Prepares a target's arguments for being passed on as lists. `\;` becomes $<SEMICOLON>, which
# survives however often the list is passed on. An unmatched bracket is an error, because it would
# join everything after it into one argument.
function(_heddle_gpu_target_arguments out caller arguments)
  string(REPLACE "\\;" "\\$<SEMICOLON>" arguments "${arguments}")
  foreach(word IN LISTS arguments)
    if(word MATCHES ";" AND NOT word MATCHES "^[^][]*(\\[[^][]*\\][^][]*)*$")
      string(REGEX MATCH "^[^;]*" word "${word}")
      _heddle_gpu_fail("${caller} cannot take \"${word}\", as a list in CMake cannot hold a lone bracket."
        "Give it to the target afterwards, as with target_compile_definitions.")
    endif()
  endforeach()
  set(${out} "${arguments}" PARENT_SCOPE)
endfunction()

# Fails if cmake_parse_arguments, called with the prefix `arg`, left arguments unparsed, or if one
# of the required keywords in the remaining arguments has no value.
function(_heddle_gpu_check_arguments caller usage)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(JOIN arg_UNPARSED_ARGUMENTS " " unknown)
    _heddle_gpu_fail("${caller} does not take \"${unknown}\"." "Call ${caller}(${usage}).")
  endif()
  foreach(keyword IN LISTS ARGN)
    if("${arg_${keyword}}" STREQUAL "")
      _heddle_gpu_fail("${caller} needs ${keyword}." "Call ${caller}(${usage}).")
    endif()
  endforeach()
endfunction()

# Writes a file, unless it already has this text, so that nothing is rebuilt needlessly.
function(_heddle_gpu_write path text)
  set(old_text "")
  if(EXISTS "${path}")
    file(READ "${path}" old_text)
  endif()
  if(NOT "${old_text}" STREQUAL "${text}")
    file(WRITE "${path}" "${text}")
  endif()
endfunction()

# Writes one of the embedded scripts into the build tree, and sets `out` to its path.
function(_heddle_gpu_script out name)
  get_property(text GLOBAL PROPERTY _heddle_gpu_script_${name})
  _heddle_gpu_write("${CMAKE_BINARY_DIR}/heddle-gpu/${name}" "${text}")
  set(${out} "${CMAKE_BINARY_DIR}/heddle-gpu/${name}" PARENT_SCOPE)
endfunction()

# Caches a value from the environment, because the build may start a later configure step by itself,
# perhaps from another shell.
function(_heddle_gpu_remember name value)
  if(NOT CMAKE_SCRIPT_MODE_FILE)
    set(_heddle_gpu_earlier_${name} "${value}" CACHE INTERNAL "")
  endif()
endfunction()

# ---- parts/scope.cmake

# enable_language and find_package set variables that a function's caller needs. A macro would leave
# them in the caller's scope, but a macro evaluates the backslashes in its arguments again. So the
# public commands are functions, which pass up every variable that changes between
# _heddle_gpu_note_variables and _heddle_gpu_pass_up_variables.

# Lists only the variables that may need passing up, because reading a variable that CMake or the
# project has deprecated can cause a warning.
macro(_heddle_gpu_list_variables out)
  get_cmake_property(${out} VARIABLES)
  list(FILTER ${out} INCLUDE REGEX "^_*(CMAKE|Python|HEDDLE_GPU|heddle_gpu)_")
  list(FILTER ${out} EXCLUDE REGEX "^(_heddle_gpu_noted|CMAKE_CURRENT_)|_DEPRECATED$")
endmacro()

macro(_heddle_gpu_note_variables)
  _heddle_gpu_list_variables(_heddle_gpu_noted)
  foreach(_heddle_gpu_noted_name IN LISTS _heddle_gpu_noted)
    set("_heddle_gpu_noted:${_heddle_gpu_noted_name}" "=${${_heddle_gpu_noted_name}}")
  endforeach()
endmacro()

macro(_heddle_gpu_pass_up_variables)
  _heddle_gpu_changed_variables(_heddle_gpu_noted)
  foreach(_heddle_gpu_noted_name IN LISTS _heddle_gpu_noted)
    set("${_heddle_gpu_noted_name}" "${${_heddle_gpu_noted_name}}" PARENT_SCOPE)
  endforeach()
endmacro()

function(_heddle_gpu_changed_variables out)
  _heddle_gpu_list_variables(names)
  set(changed "")
  foreach(name IN LISTS names)
    set(key "_heddle_gpu_noted:${name}")
    set(before "${${key}}")
    # The caller sees a new cache entry anyway, and a copy would hide later changes to the entry.
    if(before STREQUAL "" AND DEFINED CACHE{${name}})
      set(before "=$CACHE{${name}}")
    endif()
    if(NOT before STREQUAL "=${${name}}")
      list(APPEND changed "${name}")
    endif()
  endforeach()
  set(${out} "${changed}" PARENT_SCOPE)
endfunction()

# ---- parts/arches.cmake

# Converts architectures as people write them into entries. An entry is one value of CMake's
# CUDA_ARCHITECTURES or HIP_ARCHITECTURES, such as 90a-real or gfx942.

# Sets `out` to the entries for one word, or to an empty list if the word is not a CUDA
# architecture.
function(_heddle_gpu_read_cuda_arch out word)
  # PyTorch's names for GPU families, with the meanings that PyTorch gives them.
  set(family_kepler 3.5+PTX)
  set(family_maxwell 5.0 5.2+PTX)
  set(family_pascal 6.0 6.1+PTX)
  set(family_volta 7.0+PTX)
  set(family_turing 7.5+PTX)
  set(family_ampere 8.0 8.6+PTX)
  set(family_ada 8.9+PTX)
  set(family_hopper 9.0+PTX)
  set(family_blackwell 10.0 12.0+PTX)
  set(family_kepler+tesla 3.7)
  set(family_maxwell+tegra 5.3)
  set(family_volta+tegra 7.2)
  set(family_ampere+tegra 8.7)
  set(family_blackwell+tegra 11.0)

  string(TOLOWER "${word}" word)
  # YAML and Python turn 12.0 into 12. No compiler has had an sm_12 since CUDA 7.
  string(REGEX REPLACE "^([3-9]|1[0-9])([af]?(\\+ptx)?)$" "\\1.0\\2" word "${word}")
  set(number "[2-9][0-9]|[1-9][0-9][0-9]")
  set(entries "")
  string(REGEX REPLACE "\\+ptx$" "" family "${word}")
  if(DEFINED family_${family})
    foreach(member IN LISTS family_${family})
      if(NOT word STREQUAL family AND NOT member MATCHES "PTX")
        string(APPEND member +PTX)
      endif()
      _heddle_gpu_read_cuda_arch(of_member ${member})
      list(APPEND entries ${of_member})
    endforeach()
  elseif(word MATCHES "^(([2-9]|[1-9][0-9])\\.[0-9]|sm_?(${number}))([af]?)(\\+ptx)?$")
    set(ptx "${CMAKE_MATCH_5}")
    string(REGEX REPLACE "sm_?|\\." "" name "${CMAKE_MATCH_1}${CMAKE_MATCH_4}")
    set(entries ${name}-real)
    if(ptx)
      list(APPEND entries ${name}-virtual)
    endif()
  elseif(word MATCHES "^compute_((${number})[af]?)$")
    set(entries ${CMAKE_MATCH_1}-virtual)
  elseif(word MATCHES "^(${number})[af]?-(real|virtual)$")
    set(entries ${word})
  elseif(word MATCHES "^((${number})[af]?)(\\+ptx)?$")
    set(entries ${CMAKE_MATCH_1}-real ${CMAKE_MATCH_1}-virtual)
  endif()
  set(${out} "${entries}" PARENT_SCOPE)
endfunction()

# Sets `out` to the entries for one word, or to an empty list if the word is not a HIP architecture.
# The remaining arguments are further chips that a family such as gfx120X can match, for chips that
# are newer than this file.
function(_heddle_gpu_read_hip_arch out word)
  set(dcgpu gfx908 gfx90a gfx942 gfx950)
  set(dgpu gfx900 gfx906 gfx1010 gfx1011 gfx1012 gfx1030 gfx1031 gfx1032 gfx1034 gfx1100 gfx1101
           gfx1102 gfx1200 gfx1201)
  set(igpu gfx90c gfx1033 gfx1035 gfx1036 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153)
  set(all ${dcgpu} ${dgpu} ${igpu} ${ARGN})

  string(TOLOWER "${word}" word)
  set(entries "")
  if(word MATCHES "^(gfx[0-9]+[0-9a-f][0-9a-f]|gfx[0-9-]+-generic)(:(xnack|sramecc)[+-])*$"
     OR word STREQUAL "amdgcnspirv")
    set(entries ${word})
  elseif(word MATCHES "^(gfx[0-9]+[0-9a-f])-(all|dcgpu|dgpu|igpu)$")
    set(entries ${CMAKE_MATCH_1})
  elseif(word MATCHES "^(gfx[0-9]+)x(-(all|dcgpu|dgpu|igpu))?$")
    set(entries ${all})
    if(CMAKE_MATCH_3)
      set(entries ${${CMAKE_MATCH_3}})
    endif()
    list(FILTER entries INCLUDE REGEX "^${CMAKE_MATCH_1}[0-9a-f]$")
    list(REMOVE_DUPLICATES entries)
    list(SORT entries)
  endif()
  set(${out} "${entries}" PARENT_SCOPE)
endfunction()

function(_heddle_gpu_read_arch out language word)
  if(language STREQUAL "CUDA")
    _heddle_gpu_read_cuda_arch(entries "${word}")
  else()
    _heddle_gpu_read_hip_arch(entries "${word}" ${ARGN})
  endif()
  set(${out} "${entries}" PARENT_SCOPE)
endfunction()

# Sets `out` to the chips that the given entries are for: 9.0 for 90a-real, and gfx90a for
# gfx90a:xnack-.
function(_heddle_gpu_chips out)
  set(chips "${ARGN}")
  list(TRANSFORM chips REPLACE "^([0-9]+)([0-9])[af]?-.*" "\\1.\\2")
  list(TRANSFORM chips REPLACE ":.*" "")
  list(REMOVE_DUPLICATES chips)
  set(${out} "${chips}" PARENT_SCOPE)
endfunction()

# Sets `out` to an entry as people write it: 9.0a for 90a-real.
function(_heddle_gpu_arch_name out entry)
  string(REGEX REPLACE "^([0-9]+)([0-9][af]?)-.*" "\\1.\\2" name "${entry}")
  set(${out} "${name}" PARENT_SCOPE)
endfunction()

# Sets `out` to the architecture among the remaining arguments that covers `entry`, if there is one.
# Its code runs wherever the entry's does, and the compiler refuses to build the two together. For
# example, 100f-real covers 100-real.
function(_heddle_gpu_covering_arch out entry)
  string(REGEX REPLACE "^([0-9]+)-real$" "\\1f-real" wider "${entry}")
  string(REGEX REPLACE ":.*" "" wider "${wider}")
  set(name "")
  if(NOT wider STREQUAL entry AND wider IN_LIST ARGN)
    _heddle_gpu_arch_name(name ${wider})
  endif()
  set(${out} "${name}" PARENT_SCOPE)
endfunction()

# Sets `out` to the entries to build for, and `out`_origin to where the request came from.
function(_heddle_gpu_resolve_arches out language requested supported)
  _heddle_gpu_supported_entries(listed ${language} ${supported})
  _heddle_gpu_words(limits ${supported})
  if(NOT limits)
    set(listed "")
  endif()
  _heddle_gpu_chips(chips ${listed})

  _heddle_gpu_words(asked ${requested})
  set(asked_origin "the call")
  set(remedy "Name others in the project's call")
  if("${asked}" STREQUAL "")
    _heddle_gpu_request(asked ${language} "${listed}")
    set(remedy "Ask for another with CMAKE_${language}_ARCHITECTURES")
  endif()
  _heddle_gpu_expand_keywords(words ${language} "${asked}" "${listed}" "${remedy}")

  set(kept "")
  set(dropped "")
  foreach(word IN LISTS words)
    _heddle_gpu_read_arch(entries ${language} "${word}" ${chips})
    _heddle_gpu_read_arch(for_cuda CUDA "${word}")
    _heddle_gpu_read_arch(for_hip HIP "${word}")
    if(NOT entries AND (for_cuda OR for_hip))
      list(APPEND dropped "${word} (not for ${language})")
    elseif(NOT entries)
      _heddle_gpu_fail("\"${word}\", from ${asked_origin}, is not a GPU architecture."
        "Write it like 8.0, 9.0a, 8.6+PTX, sm_120 or 120-real, or like gfx942, gfx90a:xnack- or gfx120X-all.")
    endif()
    _heddle_gpu_as_listed(entries "${entries}" "${listed}")
    foreach(entry IN LISTS entries)
      _heddle_gpu_chips(chip ${entry})
      _heddle_gpu_arch_name(name ${entry})
      if(limits AND NOT chip IN_LIST chips)
        list(APPEND dropped "${name} (not supported by the project)")
        continue()
      endif()
      _heddle_gpu_compiler_lacks(lacks ${language} ${entry})
      if(lacks)
        list(APPEND dropped "${name} (${lacks})")
      else()
        list(APPEND kept ${entry})
      endif()
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES kept)
  foreach(entry IN LISTS kept)
    _heddle_gpu_covering_arch(wider ${entry} ${kept})
    if(wider)
      _heddle_gpu_arch_name(name ${entry})
      list(APPEND dropped "${name} (${wider} covers it)")
      list(REMOVE_ITEM kept ${entry})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES dropped)
  list(JOIN dropped ", " dropped)

  set(extension "")
  if(dropped MATCHES "by the project")
    list(JOIN chips " " chips_text)
    if(NOT chips)
      set(chips_text "nothing for ${language}")
    endif()
    string(CONCAT extension "\n The project supports: ${chips_text}. "
           "To add to that list, set HEDDLE_GPU_EXTRA_${language}_ARCHS.")
  endif()
  if(NOT kept)
    _heddle_gpu_fail("no usable ${language} architecture is left of those from ${asked_origin}. Dropped: ${dropped}."
      "${remedy}, or use a toolkit that has it.${extension}")
  elseif(dropped)
    _heddle_gpu_say(WARNING "dropped from ${asked_origin}: ${dropped}.${extension}")
  endif()
  # Remember the request only now, so that a failed request does not fail the next configure step
  # too.
  if(asked_origin MATCHES "environment$")
    _heddle_gpu_remember(${language} "${asked_origin};${asked}")
  endif()
  set(${out} "${kept}" PARENT_SCOPE)
  set(${out}_origin "${asked_origin}" PARENT_SCOPE)
endfunction()

function(heddle_gpu_arches out)
  cmake_parse_arguments(arg "" "LANGUAGE" "REQUESTED;SUPPORTED" ${ARGN})
  _heddle_gpu_check_arguments(heddle_gpu_arches
    "OUT LANGUAGE CUDA|HIP [REQUESTED ...] [SUPPORTED ...]" LANGUAGE)
  _heddle_gpu_check_language(heddle_gpu_arches "${arg_LANGUAGE}")
  _heddle_gpu_resolve_arches(arches ${arg_LANGUAGE} "${arg_REQUESTED}" "${arg_SUPPORTED}")
  set(${out} "${arches}" PARENT_SCOPE)
endfunction()

function(_heddle_gpu_check_language caller language)
  if(NOT language MATCHES "^(CUDA|HIP)$")
    _heddle_gpu_fail("${caller} does not know the language \"${language}\"." "Give CUDA or HIP.")
  endif()
endfunction()

# ---- parts/supported.cmake

# A project's list of architectures, and the keywords that stand for lists.

set(HEDDLE_GPU_EXTRA_CUDA_ARCHS "" CACHE STRING "CUDA architectures beyond the project's list")
set(HEDDLE_GPU_EXTRA_HIP_ARCHS "" CACHE STRING "HIP architectures beyond the project's list")

# Sets `out` to one language's entries in a project's list, which may have both vendors'
# architectures.
function(_heddle_gpu_supported_entries out language)
  _heddle_gpu_words(words ${ARGN} ${HEDDLE_GPU_EXTRA_${language}_ARCHS})
  set(listed "")
  foreach(word IN LISTS words)
    _heddle_gpu_read_arch(for_CUDA CUDA "${word}")
    _heddle_gpu_read_arch(for_HIP HIP "${word}")
    if(NOT for_CUDA AND NOT for_HIP)
      _heddle_gpu_fail("\"${word}\", among the supported architectures, is not an architecture."
        "Fix the project's list or HEDDLE_GPU_EXTRA_${language}_ARCHS: write 9.0 or gfx942.")
    endif()
    list(APPEND listed ${for_${language}})
  endforeach()
  set(${out} "${listed}" PARENT_SCOPE)
endfunction()

# Replaces a bare chip with its suffixed variants, if the project's list has only those. For
# example, a GPU reports sm_90, but a project that lists only 9.0a needs the features of 9.0a.
function(_heddle_gpu_as_listed out entries listed)
  set(result "")
  foreach(entry IN LISTS entries)
    set(variants "")
    if(entry MATCHES "^([0-9]+|gfx[0-9a-f]+)(-real)?$" AND NOT entry IN_LIST listed)
      set(variants "${listed}")
      list(FILTER variants INCLUDE REGEX "^${CMAKE_MATCH_1}([af]-real$|:)")
    endif()
    if(NOT variants)
      set(variants ${entry})
    endif()
    list(APPEND result ${variants})
  endforeach()
  set(${out} "${result}" PARENT_SCOPE)
endfunction()

# Expands `all` or `all-major` for CUDA. As in nvcc and CMake, `all-major` also keeps the oldest
# architecture, and both keywords add the PTX of the newest major version, so that the code runs on
# later GPUs.
function(_heddle_gpu_all_cuda_arches out keyword entries)
  if(NOT entries)
    _heddle_gpu_nvcc_entries(entries)
  endif()
  list(SORT entries COMPARE NATURAL)
  set(oldest "")
  set(ptx "")
  foreach(entry IN LISTS entries)
    _heddle_gpu_compiler_lacks(lacks CUDA ${entry})
    if(NOT lacks AND NOT oldest)
      string(REGEX MATCH "^[0-9]+" oldest ${entry})
    endif()
    if(NOT lacks AND entry MATCHES "^([0-9]+0|${oldest})-real$")
      set(ptx ${CMAKE_MATCH_1}-virtual)
    endif()
  endforeach()
  if(keyword STREQUAL "all-major" AND oldest)
    list(FILTER entries INCLUDE REGEX "^([0-9]+0|${oldest})[af]?-")
  endif()
  list(APPEND entries ${ptx})
  set(${out} "${entries}" PARENT_SCOPE)
endfunction()

# Replaces `native`, `all` and `all-major`, and PyTorch's `Auto` and `Common`, by what they stand for.
function(_heddle_gpu_expand_keywords out language words listed remedy)
  set(expanded "")
  foreach(word IN LISTS words)
    string(TOLOWER "${word}" keyword)
    set(members "${word}")
    if(keyword MATCHES "^(native|auto)$")
      _heddle_gpu_local_arches(members ${language})
      set(cause "this machine has no GPU for ${language}")
      if(CMAKE_SCRIPT_MODE_FILE)
        set(cause "a script does not look at this machine's GPUs")
      endif()
    elseif(keyword MATCHES "^(all|all-major|common)$")
      set(members "${listed}")
      if(language STREQUAL "CUDA")
        _heddle_gpu_all_cuda_arches(members ${keyword} "${listed}")
      endif()
      set(cause "neither the project nor the compiler gives a list")
    endif()
    if(members STREQUAL "")
      _heddle_gpu_fail("the architecture \"${word}\" was asked for, but ${cause}." "${remedy}.")
    endif()
    list(APPEND expanded ${members})
  endforeach()
  set(${out} "${expanded}" PARENT_SCOPE)
endfunction()

# ---- parts/requests.cmake

# Which architectures were asked for, and by whom.

# Sets `out` to whether `value` is only a default, and so not a request. CMake and ROCm's package
# put their defaults into the same variables that people set.
function(_heddle_gpu_is_default out language variable value)
  set(${out} FALSE PARENT_SCOPE)
  if(variable MATCHES "GPU_TARGETS$")
    foreach(config "${hip_DIR}/hip-config.cmake" "${HIP_DIR}/hip-config.cmake")
      if(EXISTS "${config}")
        file(READ "${config}" text)
        string(FIND "${text}" "GPU_TARGETS \"${value}\" CACHE" position)
        if(position GREATER -1)
          set(${out} TRUE PARENT_SCOPE)
        endif()
      endif()
    endforeach()
    return()
  endif()
  get_property(help CACHE ${variable} PROPERTY HELPSTRING)
  if(help STREQUAL "${language} architectures" AND value STREQUAL "$CACHE{${variable}}")
    _heddle_gpu_compiler_default(default ${language})
    _heddle_gpu_local_arches(local ${language})
    list(REMOVE_DUPLICATES value)
    if(value STREQUAL default OR value STREQUAL local)
      set(${out} TRUE PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Sets `out` to the value of a CMake variable, if a person or the project chose that value.
function(_heddle_gpu_chosen_value out language variable)
  set(value "${${variable}}")
  if(DEFINED _heddle_gpu_assigned_${variable} AND value STREQUAL _heddle_gpu_assigned_${variable})
    set(value "${_heddle_gpu_before_${variable}}")
  endif()
  # Finding a CUDA build of PyTorch hides CMAKE_CUDA_ARCHITECTURES behind OFF.
  if(NOT value)
    set(value "$CACHE{${variable}}")
  endif()
  set(${out} "" PARENT_SCOPE)
  if(value)
    _heddle_gpu_is_default(is_default ${language} ${variable} "${value}")
    if(NOT is_default)
      set(${out} "${value}" PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Sets `out` and `out`_origin from the first standard variable that is set, such as
# CMAKE_CUDA_ARCHITECTURES or TORCH_CUDA_ARCH_LIST.
function(_heddle_gpu_usual_request out language)
  if(language STREQUAL "CUDA")
    set(sources CMAKE_CUDA_ARCHITECTURES TORCH_CUDA_ARCH_LIST ENV:TORCH_CUDA_ARCH_LIST ENV:CUDAARCHS)
  else()
    set(sources CMAKE_HIP_ARCHITECTURES PYTORCH_ROCM_ARCH ENV:PYTORCH_ROCM_ARCH GPU_TARGETS
                AMDGPU_TARGETS)
  endif()
  foreach(source IN LISTS sources)
    if(source MATCHES "^ENV:(.*)")
      set(value "$ENV{${CMAKE_MATCH_1}}")
      set(source "${CMAKE_MATCH_1} in the environment")
    else()
      _heddle_gpu_chosen_value(value ${language} ${source})
    endif()
    _heddle_gpu_words(words "${value}")
    set(${out} "${words}" PARENT_SCOPE)
    set(${out}_origin "${source}" PARENT_SCOPE)
    if(NOT words STREQUAL "")
      return()
    endif()
  endforeach()
endfunction()

# Works like _heddle_gpu_usual_request, but goes on to further sources, and fails if none names an
# architecture. `listed` has the entries that the project supports.
function(_heddle_gpu_request out language listed)
  _heddle_gpu_usual_request(words ${language})
  if(words STREQUAL "")
    _heddle_gpu_words(words "$ENV{HEDDLE_GPU_ARCHS}")
    set(words_origin "HEDDLE_GPU_ARCHS in the environment")
  endif()
  if(words STREQUAL "" AND _heddle_gpu_earlier_${language})
    set(words "${_heddle_gpu_earlier_${language}}")
    list(POP_FRONT words words_origin)
    string(APPEND words_origin " of an earlier configure step")
  endif()

  if(words STREQUAL "" AND language STREQUAL "CUDA")
    string(REGEX MATCHALL "code=[^ ]+" codes "${_heddle_gpu_gencode_flags} ${CMAKE_CUDA_FLAGS}")
    string(REGEX MATCHALL "(sm|compute)_[0-9]+[af]?" words "${codes}")
    set(words_origin "the -gencode flags in CMAKE_CUDA_FLAGS")
  endif()
  if(words STREQUAL "")
    _heddle_gpu_local_arches(words ${language})
    set(words_origin "this machine's GPUs")
  endif()
  if(words STREQUAL "")
    set(words "${listed}")
    set(words_origin "the project's list, as none was asked for")
  endif()
  if(words STREQUAL "")
    _heddle_gpu_compiler_default(words ${language})
    set(words_origin "the compiler's default, as none was asked for")
  endif()
  if(words STREQUAL "")
    _heddle_gpu_fail("no ${language} architecture was asked for."
      "Set CMAKE_${language}_ARCHITECTURES, or HEDDLE_GPU_ARCHS in the environment.")
  endif()
  set(${out} "${words}" PARENT_SCOPE)
  set(${out}_origin "${words_origin}" PARENT_SCOPE)
endfunction()

# Moves the -gencode flags out of CMAKE_CUDA_FLAGS, where they would add PyTorch's architectures to
# every target.
macro(_heddle_gpu_take_gencode_flags)
  set(_heddle_gpu_pattern "(-gencode|--generate-code)[ =]+[^ ]+")
  if(CMAKE_CUDA_FLAGS MATCHES "${_heddle_gpu_pattern}")
    set(_heddle_gpu_gencode_flags "${CMAKE_CUDA_FLAGS}")
    string(REGEX REPLACE " *${_heddle_gpu_pattern}" "" CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}")
  endif()
endmacro()

# ---- parts/toolkits.cmake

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

# ---- parts/backend.cmake

# Choosing the back end.

set(HEDDLE_GPU_BACKEND "" CACHE STRING "CUDA, HIP or CPU; empty or AUTO picks CUDA or HIP")

# Sets `out` and `out`_reason to the back end that HEDDLE_GPU_BACKEND names, if it names one.
function(_heddle_gpu_named_backend out)
  string(TOUPPER "${HEDDLE_GPU_BACKEND}" backend)
  set(reason "HEDDLE_GPU_BACKEND")
  if(backend STREQUAL "")
    string(TOUPPER "$ENV{HEDDLE_GPU_BACKEND}" backend)
    set(reason "HEDDLE_GPU_BACKEND in the environment")
  endif()
  if(NOT backend MATCHES "^(CUDA|HIP|CPU|AUTO|)$")
    _heddle_gpu_fail("${reason} is \"${backend}\", which is not a back end."
      "Set it to CUDA, HIP or CPU, or leave it empty to have CUDA or HIP picked.")
  endif()
  string(REPLACE AUTO "" backend "${backend}")
  set(${out} "${backend}" PARENT_SCOPE)
  set(${out}_reason "${reason}" PARENT_SCOPE)
endfunction()

# Sets `out` and `out`_reason to the back end that is implied by the enabled languages, PyTorch, the
# compiler or the requested architectures. `out` is empty if nothing implies one.
function(_heddle_gpu_implied_backend out)
  get_property(enabled GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(FILTER enabled INCLUDE REGEX "^(CUDA|HIP)$")
  get_property(of_torch GLOBAL PROPERTY _heddle_gpu_torch_backend)
  set(requested "")
  set(named "")
  foreach(language CUDA HIP)
    _heddle_gpu_usual_request(words ${language})
    if(words)
      list(APPEND requested ${language})
      set(requested_reason "${words_origin}")
    endif()
    if(CMAKE_${language}_COMPILER AND NOT _heddle_gpu_found_${language})
      list(APPEND named ${language})
    endif()
  endforeach()
  set(leased "")
  if("$ENV{HEDDLE_GPU_ARCHS}" MATCHES "sm_")
    list(APPEND leased CUDA)
  endif()
  if("$ENV{HEDDLE_GPU_ARCHS}" MATCHES "gfx")
    list(APPEND leased HIP)
  endif()
  set(earlier "${_heddle_gpu_earlier_backend}")

  set(enabled_reason "the project has enabled it")
  set(of_torch_reason "PyTorch was built for it")
  set(named_reason "CMAKE_${named}_COMPILER")
  set(leased_reason "HEDDLE_GPU_ARCHS in the environment")
  set(earlier_reason "the environment of an earlier configure step")
  set(${out} "" PARENT_SCOPE)
  foreach(sign enabled of_torch named requested leased earlier)
    if("${${sign}}" MATCHES "^[A-Z]+$")
      set(${out} ${${sign}} PARENT_SCOPE)
      set(${out}_reason "${${sign}_reason}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# Chooses the back end once for the whole build, and sets HEDDLE_GPU_BACKEND.
function(_heddle_gpu_choose_backend)
  get_property(backend GLOBAL PROPERTY _heddle_gpu_backend)
  if(backend)
    set(HEDDLE_GPU_BACKEND ${backend} PARENT_SCOPE)
    return()
  endif()

  _heddle_gpu_named_backend(backend)
  if(NOT backend)
    _heddle_gpu_implied_backend(backend)
  endif()
  set(compiler "")
  if(backend MATCHES "^(CUDA|)$")
    _heddle_gpu_find_cuda_compiler(compiler)
    set(found CUDA)
  endif()
  if(backend MATCHES "^(HIP|)$" AND NOT compiler)
    _heddle_gpu_find_hip_compiler(compiler)
    set(found HIP)
  endif()

  set(get_CUDA "the CUDA toolkit (or set CUDAToolkit_ROOT or CMAKE_CUDA_COMPILER)")
  set(get_HIP "ROCm with hipcc (or set ROCM_PATH or CMAKE_HIP_COMPILER)")
  if(NOT backend AND NOT compiler)
    _heddle_gpu_fail("no GPU toolkit was found: neither nvcc nor hipcc."
      "Install ${get_CUDA} or ${get_HIP}.\n If the project has a CPU back end, -DHEDDLE_GPU_BACKEND=CPU builds that.")
  elseif(NOT backend)
    set(backend ${found})
    set(backend_reason "the first toolkit found")
  elseif(NOT compiler AND NOT backend STREQUAL "CPU")
    _heddle_gpu_fail("no ${backend} toolkit was found, and the back end is ${backend} (${backend_reason})."
      "Install ${get_${backend}}, or choose another back end with HEDDLE_GPU_BACKEND.")
  endif()

  if(backend_reason MATCHES "in the environment$")
    _heddle_gpu_remember(backend ${backend})
  endif()
  if(compiler AND NOT CMAKE_${backend}_COMPILER)
    set(_heddle_gpu_found_${backend} TRUE CACHE INTERNAL "")
  endif()
  set_property(GLOBAL PROPERTY _heddle_gpu_backend ${backend})
  set_property(GLOBAL PROPERTY _heddle_gpu_backend_reason "${backend_reason}")
  set_property(GLOBAL PROPERTY _heddle_gpu_compiler "${compiler}")
  set(HEDDLE_GPU_BACKEND ${backend} PARENT_SCOPE)
endfunction()

# ---- parts/language.cmake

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

# ---- parts/python.cmake

# Finding a Python interpreter, and running code in it.

set(HEDDLE_GPU_EXTRA_PYTHON_VERSIONS "" CACHE STRING "Python versions beyond the project's list")

# Runs Python_EXECUTABLE with the remaining arguments. Sets `out` to the last line of the output,
# because an import may print other lines. If Python fails, `out`_error has its error message.
function(_heddle_gpu_run_python out)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "")
  execute_process(COMMAND "${Python_EXECUTABLE}" ${arg_UNPARSED_ARGUMENTS}
                  OUTPUT_VARIABLE text ERROR_VARIABLE error RESULT_VARIABLE status
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_STRIP_TRAILING_WHITESPACE)
  string(FIND "${text}" "\n" last_break REVERSE)
  math(EXPR start "${last_break} + 1")
  string(SUBSTRING "${text}" ${start} -1 text)
  if(status EQUAL 0)
    set(error "")
  elseif(error STREQUAL "")
    set(error "it ended with: ${status}")
  endif()
  string(REPLACE "\n" "\n   " error "${error}")
  set(${out} "${text}" PARENT_SCOPE)
  set(${out}_error "${error}" PARENT_SCOPE)
endfunction()

# Sets Python_EXECUTABLE if the program is a Python of one of `versions`, and fails otherwise. An
# empty list allows any version. Symbolic links are not resolved, because only the link ties a
# virtual environment's Python to its packages.
function(_heddle_gpu_check_python name versions)
  get_filename_component(Python_EXECUTABLE "${name}" PROGRAM)
  set(version "")
  set(version_error "")
  if(EXISTS "${Python_EXECUTABLE}")
    _heddle_gpu_run_python(version -c "import sys\nprint('%d.%d' % sys.version_info[:2])")
  endif()
  if(NOT version MATCHES "^[0-9]+\\.[0-9]+$")
    _heddle_gpu_fail("\"${name}\" is not a Python that runs. ${version_error}"
      "Give the path of the Python that has PyTorch, as `command -v python3` prints it.")
  endif()
  _heddle_gpu_words(allowed ${versions} ${HEDDLE_GPU_EXTRA_PYTHON_VERSIONS})
  if(versions AND NOT version IN_LIST allowed)
    list(JOIN allowed " " allowed)
    _heddle_gpu_fail("${Python_EXECUTABLE} is Python ${version}, and the project supports: ${allowed}."
      "Use one of those, or add to the list with -DHEDDLE_GPU_EXTRA_PYTHON_VERSIONS=${version}.")
  endif()
  set(Python_EXECUTABLE "${Python_EXECUTABLE}" PARENT_SCOPE)
endfunction()

# Finds the Python and its headers. This is a macro so that the caller gets FindPython's variables.
macro(_heddle_gpu_find_python name versions)
  _heddle_gpu_check_python("${name}" "${versions}")
  find_package(Python COMPONENTS Interpreter Development.Module)
  if(NOT Python_FOUND)
    _heddle_gpu_fail("${Python_EXECUTABLE} lacks the headers that extension modules need."
      "Install them (Debian: python3-dev), or use another Python.")
  endif()
endmacro()

# ---- parts/torch.cmake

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

# ---- parts/hipify.cmake

# The build step that translates a target's sources to HIP.

# Adds HIP translations of `sources` to `target`. The sources in `verbatim` are not translated, but
# still include the translated headers. Each target has a folder of its own, so that targets cannot
# disturb each other.
function(_heddle_gpu_add_hipified_sources target sources verbatim include_folders)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/heddle-gpu/hip/${target}")
  set(job "include=$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,\ninclude=>\n")
  foreach(root IN LISTS include_folders ITEMS "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}"
                                              "${CMAKE_BINARY_DIR}")
    get_filename_component(root "${root}" ABSOLUTE)
    string(APPEND job "root=${root}\n")
  endforeach()

  set(verbatim_paths "")
  foreach(source IN LISTS verbatim)
    get_filename_component(path "${source}" ABSOLUTE)
    list(APPEND verbatim_paths "${path}")
  endforeach()

  set(inputs "")
  set(outputs "")
  foreach(source IN LISTS sources)
    get_filename_component(path "${source}" ABSOLUTE)
    get_source_file_property(generated "${CMAKE_CURRENT_BINARY_DIR}/${source}" GENERATED)
    if(generated AND NOT EXISTS "${path}")
      set(path "${CMAKE_CURRENT_BINARY_DIR}/${source}")
    endif()
    if(NOT source MATCHES "\\.(cu|c|cc|cpp|cxx)$")
      target_sources(${target} PRIVATE "${source}")
      _heddle_gpu_mark_gpu_sources(HIP "${source}")
      continue()
    elseif(path IN_LIST inputs)
      continue()
    endif()

    file(RELATIVE_PATH name "${CMAKE_CURRENT_SOURCE_DIR}" "${path}")
    string(REPLACE "../" "__/" name "${name}")
    set(output "${folder}/sources/${name}")
    list(APPEND inputs "${path}")
    list(APPEND outputs "${output}")
    string(APPEND job "source=${path}\noutput=${output}\n")
    if(path IN_LIST verbatim_paths)
      string(APPEND job "verbatim=${path}\n")
    endif()
    _heddle_gpu_copy_source_properties("${path}" "${output}")
  endforeach()
  if(NOT outputs)
    return()
  endif()

  # CMake generates the file once for each language, and the include folders can differ between
  # languages. The condition picks HIP's.
  file(GENERATE OUTPUT "${folder}/job.txt" CONTENT "${job}" CONDITION "$<COMPILE_LANGUAGE:HIP>")
  _heddle_gpu_script(script hipify.py)
  add_custom_command(OUTPUT "${folder}/done" BYPRODUCTS ${outputs}
    COMMAND "${Python_EXECUTABLE}" "${script}" "${folder}/job.txt"
    DEPENDS "${script}" "${folder}/job.txt" ${inputs}
    DEPFILE "${folder}/inputs.d"
    COMMENT "Translating the sources of ${target} to HIP" VERBATIM)
  add_custom_target(hipify${target} DEPENDS "${folder}/done")
  add_dependencies(${target} hipify${target})
  target_sources(${target} PRIVATE ${outputs})
endfunction()

function(_heddle_gpu_copy_source_properties source translation)
  foreach(property COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    get_property(value SOURCE "${source}" PROPERTY ${property})
    set_property(SOURCE "${translation}" PROPERTY ${property} ${value})
  endforeach()
  get_property(language SOURCE "${source}" PROPERTY LANGUAGE)
  if(source MATCHES "\\.cu$" OR language MATCHES "^(CUDA|HIP)$")
    set_property(SOURCE "${translation}" PROPERTY LANGUAGE HIP)
  endif()
endfunction()

# ---- parts/targets.cmake

# Libraries and PyTorch extensions.

# Sets arg_<keyword> from _heddle_gpu_arguments, for the functions that its caller goes on to call.
macro(_heddle_gpu_parse_target_arguments)
  set(_heddle_gpu_lists SOURCES CUDA_SOURCES HIP_SOURCES CPU_SOURCES ARCHITECTURES SUPPORTED
      INCLUDE_DIRECTORIES DEFINITIONS LIBRARIES CUDA_FLAGS HIP_FLAGS PYTHON_VERSIONS)
  cmake_parse_arguments(arg "STATIC;SHARED;OBJECT;HIPIFY" "PYTHON;DESTINATION" "${_heddle_gpu_lists}"
                        ${_heddle_gpu_arguments})
  cmake_parse_arguments(default "" "" "ARCHITECTURES;SUPPORTED" ${_heddle_gpu_defaults})
  foreach(keyword ARCHITECTURES SUPPORTED)
    if(NOT DEFINED arg_${keyword})
      set(arg_${keyword} ${default_${keyword}})
    endif()
  endforeach()
endmacro()

# Sets `out` to a target's sources for the chosen back end, from the caller's parsed arguments.
function(_heddle_gpu_select_sources out caller name)
  _heddle_gpu_check_arguments(${caller} "NAME SOURCES ...")
  set(sources ${arg_SOURCES})
  if(HEDDLE_GPU_BACKEND STREQUAL "CPU")
    list(FILTER sources EXCLUDE REGEX "\\.(cu|hip)$")
  endif()
  list(APPEND sources ${arg_${HEDDLE_GPU_BACKEND}_SOURCES})
  if(NOT sources)
    _heddle_gpu_fail("${name} has no sources for the ${HEDDLE_GPU_BACKEND} back end."
      "List them after SOURCES or ${HEDDLE_GPU_BACKEND}_SOURCES, or choose another HEDDLE_GPU_BACKEND.")
  endif()
  set(${out} "${sources}" PARENT_SCOPE)
endfunction()

# Makes the back end's compiler build the .cu and .hip files among the remaining arguments.
function(_heddle_gpu_mark_gpu_sources backend)
  set(sources ${ARGN})
  list(FILTER sources INCLUDE REGEX "\\.(cu|hip)$")
  string(REPLACE CPU CXX language ${backend})
  set_property(SOURCE ${sources} PROPERTY LANGUAGE ${language})
endfunction()

# Lets all of a target's files call the back end's runtime. `cudart` is Static or Shared.
function(_heddle_gpu_link_runtime target scope backend cudart)
  target_compile_definitions(${target} ${scope} HEDDLE_GPU_${backend}=1)
  if(backend STREQUAL "CUDA")
    # In a project that asks for 3.25, CMake 3.25.1 fails on a toolkit without nvToolsExt.
    set(CMAKE_MINIMUM_REQUIRED_VERSION 3.21)
    find_package(CUDAToolkit REQUIRED QUIET)
    set_property(TARGET ${target} PROPERTY CUDA_RUNTIME_LIBRARY ${cudart})
    if(cudart STREQUAL "Shared")
      target_link_libraries(${target} ${scope} CUDA::cudart)
    else()
      target_link_libraries(${target} ${scope} CUDA::cudart_static)
    endif()
  elseif(backend STREQUAL "HIP")
    _heddle_gpu_rocm_root(root)
    find_library(HEDDLE_GPU_HIP_LIBRARY amdhip64 HINTS "${root}/lib" "${root}/lib64")
    if(NOT HEDDLE_GPU_HIP_LIBRARY)
      _heddle_gpu_fail("HIP's runtime library, libamdhip64, is not in ${root}."
        "Install it (Debian: libamdhip64-dev), or set HEDDLE_GPU_HIP_LIBRARY to its path.")
    endif()
    target_link_libraries(${target} ${scope} "${HEDDLE_GPU_HIP_LIBRARY}")
    target_include_directories(${target} SYSTEM ${scope} "$<BUILD_INTERFACE:${root}/include>")
    target_compile_definitions(${target} ${scope} __HIP_PLATFORM_AMD__=1)
    # nvcc includes its runtime's header implicitly, and kernels rely on that.
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:HIP>:SHELL:-include hip/hip_runtime.h>")
  endif()
endfunction()

# Prepares flags for use in a generator expression, which a `>` in a flag would end. Also joins a
# flag such as -Xcompiler and its value into one option, because CMake removes repeated options,
# such as the second -Xcompiler in `-Xcompiler a -Xcompiler b`.
function(_heddle_gpu_quote_flags out)
  string(CONCAT takes_value "^(-X[a-z0-9_]+|-[DUI]|-mllvm|-include|-isystem|-gencode|--generate-code|"
         "--?diag-[a-z]+|--[a-z]+-options)$")
  set(flags "")
  set(previous "")
  set(open_expressions 0)
  foreach(flag IN LISTS ARGN)
    if(open_expressions GREATER 0 OR flag MATCHES "\\$<")
      string(REGEX MATCHALL "\\$<" opened "${flag}")
      string(REGEX MATCHALL ">" closed "${flag}")
      list(LENGTH opened opened)
      list(LENGTH closed closed)
      math(EXPR open_expressions "${open_expressions} + ${opened} - ${closed}")
    else()
      if(previous MATCHES "${takes_value}")
        list(POP_BACK flags)
        string(REGEX REPLACE "[ \t\"'\\]" "\\\\\\0" flag "${flag}")
        set(flag "SHELL:${previous} ${flag}")
      endif()
      string(REPLACE ">" "$<ANGLE-R>" flag "${flag}")
    endif()
    list(APPEND flags "${flag}")
    set(previous "${flag}")
  endforeach()
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

# Sets a target's GPU architectures and language standard. The remaining arguments are flags for the
# GPU compiler alone.
function(_heddle_gpu_set_up_compiler target backend arches)
  if(backend STREQUAL "CPU")
    return()
  endif()
  if(arches)
    set_property(TARGET ${target} PROPERTY ${backend}_ARCHITECTURES ${arches})
  endif()
  if(CMAKE_CXX_STANDARD AND NOT CMAKE_${backend}_STANDARD)
    set_property(TARGET ${target} PROPERTY ${backend}_STANDARD ${CMAKE_CXX_STANDARD})
  endif()
  _heddle_gpu_quote_flags(flags ${ARGN})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${backend}>:${flags}>")
endfunction()

function(_heddle_gpu_add_sources target backend hipify sources verbatim include_folders)
  if(backend STREQUAL "HIP" AND hipify)
    _heddle_gpu_add_hipified_sources(${target} "${sources}" "${verbatim}" "${include_folders}")
  else()
    target_sources(${target} PRIVATE ${sources})
    _heddle_gpu_mark_gpu_sources(${backend} ${sources})
  endif()
endfunction()

# Creates a PyTorch extension module with the settings that every extension needs. The caller adds
# the sources, architectures and libraries.
function(_heddle_gpu_add_module name backend destination)
  Python_add_library(${name} MODULE ${ARGN})
  target_compile_definitions(${name} PRIVATE TORCH_EXTENSION_NAME=${name})
  _heddle_gpu_torch_fact(standard standard)
  target_compile_features(${name} PRIVATE cxx_std_${standard})
  _heddle_gpu_explain_missing_headers(${name} ${backend})
  # PyTorch loads the shared runtime, and a process should have only one.
  _heddle_gpu_link_runtime(${name} PRIVATE ${backend} Shared)
  if(backend STREQUAL "HIP")
    target_compile_features(${name} PRIVATE hip_std_${standard})
    target_compile_definitions(${name} PRIVATE USE_ROCM)
  elseif(backend STREQUAL "CUDA")
    if(CMAKE_CUDA_COMPILE_FEATURES AND NOT cuda_std_${standard} IN_LIST CMAKE_CUDA_COMPILE_FEATURES)
      _heddle_gpu_fail("this PyTorch needs C++${standard}, which CMake ${CMAKE_VERSION} cannot ask of this CUDA compiler."
        "Use a newer CMake or toolkit: C++20 needs CMake 3.25.2 and CUDA 12.")
    endif()
    target_compile_features(${name} PRIVATE cuda_std_${standard})
    # With --as-needed, only a module that calls the driver depends on it. The stub library is given
    # as a flag so that its folder stays off the RPATH.
    if(CUDA_cuda_driver_LIBRARY)
      target_link_libraries(${name} PRIVATE
        "-Wl,--push-state,--as-needed \"${CUDA_cuda_driver_LIBRARY}\" -Wl,--pop-state")
    endif()
  endif()
  if(NOT DEFINED CMAKE_INSTALL_RPATH AND NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
    set_property(TARGET ${name} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
  if(NOT destination STREQUAL "")
    install(TARGETS ${name} LIBRARY DESTINATION "${destination}")
  endif()
endfunction()

function(_heddle_gpu_define_library name)
  _heddle_gpu_select_sources(sources heddle_add_gpu_library ${name})
  set(backend ${HEDDLE_GPU_BACKEND})
  set(kind "")
  foreach(keyword STATIC SHARED OBJECT)
    if(arg_${keyword})
      set(kind ${keyword})
    endif()
  endforeach()
  set(cudart Static)
  if(CMAKE_CUDA_RUNTIME_LIBRARY MATCHES "^(Shared|SHARED|shared)$")
    set(cudart Shared)
  endif()
  if(arg_HIPIFY AND backend STREQUAL "HIP")
    _heddle_gpu_find_torch()
  endif()

  add_library(${name} ${kind})
  set_property(TARGET ${name} PROPERTY POSITION_INDEPENDENT_CODE ON)
  _heddle_gpu_add_sources(${name} ${backend} ${arg_HIPIFY} "${sources}" "${arg_HIP_SOURCES}"
                          "${arg_INCLUDE_DIRECTORIES}")
  _heddle_gpu_link_runtime(${name} PUBLIC ${backend} ${cudart})
  _heddle_gpu_set_up_compiler(${name} ${backend} "${HEDDLE_GPU_ARCHITECTURES}" ${arg_${backend}_FLAGS})
  target_include_directories(${name} PUBLIC ${arg_INCLUDE_DIRECTORIES})
  target_compile_definitions(${name} PUBLIC ${arg_DEFINITIONS})
  target_link_libraries(${name} PUBLIC ${arg_LIBRARIES})
  if(arg_DESTINATION)
    install(TARGETS ${name} DESTINATION "${arg_DESTINATION}")
  endif()
endfunction()

function(_heddle_gpu_define_extension name)
  _heddle_gpu_select_sources(sources heddle_add_torch_extension ${name})
  set(backend ${HEDDLE_GPU_BACKEND})

  _heddle_gpu_add_module(${name} ${backend} "${arg_DESTINATION}" WITH_SOABI)
  _heddle_gpu_add_sources(${name} ${backend} TRUE "${sources}" "${arg_HIP_SOURCES}"
                          "${arg_INCLUDE_DIRECTORIES}")
  if(NOT backend STREQUAL "CPU")
    _heddle_gpu_torch_flags(flags ${backend})
    _heddle_gpu_set_up_compiler(${name} ${backend} "${HEDDLE_GPU_ARCHITECTURES}" ${flags}
                                ${arg_${backend}_FLAGS})
  endif()
  target_include_directories(${name} PRIVATE ${arg_INCLUDE_DIRECTORIES})
  target_compile_definitions(${name} PRIVATE ${arg_DEFINITIONS})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  _heddle_gpu_link_torch(${name} ${backend})
endfunction()

function(heddle_add_gpu_library _heddle_gpu_name)
  _heddle_gpu_target_arguments(_heddle_gpu_arguments heddle_add_gpu_library "${ARGN}")
  _heddle_gpu_parse_target_arguments()
  _heddle_gpu_note_variables()
  _heddle_gpu_enable_backend()
  _heddle_gpu_pass_up_variables()
  _heddle_gpu_define_library(${_heddle_gpu_name})
endfunction()

function(heddle_add_torch_extension _heddle_gpu_name)
  _heddle_gpu_target_arguments(_heddle_gpu_arguments heddle_add_torch_extension "${ARGN}")
  _heddle_gpu_parse_target_arguments()
  _heddle_gpu_note_variables()
  _heddle_gpu_find_torch()
  _heddle_gpu_take_gencode_flags()
  _heddle_gpu_enable_backend()
  _heddle_gpu_pass_up_variables()
  _heddle_gpu_define_extension(${_heddle_gpu_name})
endfunction()

# ---- parts/tests.cmake

# CTest tests that take a GPU, and their variants under valgrind and compute-sanitizer.

# CTest reads CTEST_RESOURCE_SPEC_FILE as a variable of its own, but not from the environment.
function(_heddle_gpu_read_spec_from_environment)
  set(script "${CMAKE_BINARY_DIR}/heddle-gpu/resource_spec.cmake")
  _heddle_gpu_write("${script}" [[
if(NOT "$ENV{CTEST_RESOURCE_SPEC_FILE}" STREQUAL "")
  set(CTEST_RESOURCE_SPEC_FILE "$ENV{CTEST_RESOURCE_SPEC_FILE}")
endif()
]])
  get_directory_property(scripts TEST_INCLUDE_FILES)
  if(NOT script IN_LIST scripts)
    set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${script}")
  endif()
endfunction()

# Adds one variant of the caller's test. The variant's command is the remaining arguments, then the
# caller's arguments of the keyword that `options` names, and then the test's own command.
function(_heddle_gpu_add_test_variant name checker options)
  _heddle_gpu_script(launcher run_test.sh)
  cmake_language(EVAL CODE "add_test(NAME \"\${name}\" COMMAND ${code_env} sh \"\${launcher}\"
    ${HEDDLE_GPU_BACKEND} ${checker} \${ARGN} ${code_${options}} ${code_COMMAND})")
  set(labels ${arg_LABELS})
  if(NOT checker STREQUAL "plain")
    list(APPEND labels ${checker})
  endif()
  if(NOT HEDDLE_GPU_BACKEND STREQUAL "CPU")
    list(APPEND labels gpu)
    set_property(TEST "${name}" PROPERTY RESOURCE_GROUPS "${arg_GPUS},gpus:1")
  endif()
  set_property(TEST "${name}" PROPERTY LABELS ${labels})
  foreach(property ENVIRONMENT TIMEOUT WORKING_DIRECTORY SKIP_RETURN_CODE)
    if(DEFINED arg_${property})
      set_property(TEST "${name}" PROPERTY ${property} "${arg_${property}}")
    endif()
  endforeach()
endfunction()

# Finds valgrind or compute-sanitizer. If the build machine lacks the checker, `out` is its bare
# name, so that it is searched for again when the test runs.
function(_heddle_gpu_find_checker out variable name)
  get_filename_component(beside_nvcc "${CMAKE_CUDA_COMPILER}" DIRECTORY)
  find_program(${variable} ${name} HINTS ${beside_nvcc})
  set(${out} ${name} PARENT_SCOPE)
  if(${variable})
    set(${out} "${${variable}}" PARENT_SCOPE)
  endif()
endfunction()

function(_heddle_gpu_add_sanitizer_variants name)
  set(tools ${arg_COMPUTE_SANITIZER})
  if(NOT tools)
    set(tools memcheck)
  endif()
  foreach(tool IN LISTS tools)
    if(NOT tool MATCHES "^(memcheck|racecheck|initcheck|synccheck)$")
      _heddle_gpu_fail("compute-sanitizer has no tool \"${tool}\"."
        "Give memcheck, racecheck, initcheck or synccheck.")
    elseif(NOT HEDDLE_GPU_BACKEND STREQUAL "CUDA")
      _heddle_gpu_say(STATUS "no compute-sanitizer tests, as the back end is ${HEDDLE_GPU_BACKEND}")
      continue()
    endif()
    _heddle_gpu_find_checker(sanitizer HEDDLE_GPU_COMPUTE_SANITIZER compute-sanitizer)
    set(options --tool ${tool} --error-exitcode 1 --target-processes all)
    if(tool STREQUAL "memcheck")
      list(APPEND options --leak-check full)
    endif()
    _heddle_gpu_add_test_variant("${name}.${tool}" compute-sanitizer COMPUTE_SANITIZER_OPTIONS
                                 "${sanitizer}" ${options})
  endforeach()
endfunction()

# Records the value of the caller's `variable` as an argument of `keyword`. A CMake list would lose
# or split an argument that is empty, or that has a semicolon, an unmatched bracket or a trailing
# backslash. So code_<keyword> collects references to the variables, and add_test is called with
# those.
function(_heddle_gpu_take_test_argument keyword variable)
  set(word "${${variable}}")
  set(code "${code_${keyword}}")
  if(keyword STREQUAL "ENVIRONMENT" AND word MATCHES "[][]|\\\\$")
    # CTest's ENVIRONMENT property is a list too, so such a value is passed through `env`.
    set(keyword env)
    set(code "${code_env}")
    if(code STREQUAL "")
      set(code env)
    endif()
  elseif(keyword STREQUAL "ENVIRONMENT")
    string(REPLACE ";" "\\;" word "${word}")
    list(APPEND arg_ENVIRONMENT "${word}")
    set(arg_ENVIRONMENT "${arg_ENVIRONMENT}" PARENT_SCOPE)
    return()
  elseif(word STREQUAL "" AND NOT keyword STREQUAL "COMMAND")
    return()
  elseif(keyword STREQUAL "COMMAND" AND code STREQUAL "" AND word MATCHES "^[A-Za-z0-9_.:+-]+$")
    # As in add_test, the program can be a target, even one that is defined later.
    set(is_target "$<TARGET_EXISTS:${word}>")
    set(word "$<${is_target}:$<TARGET_FILE:${word}>>$<$<NOT:${is_target}>:${word}>")
  elseif(word MATCHES "^(CONFIGURATIONS|COMMAND_EXPAND_LISTS)$")
    set(word "$<1:${word}>")  # add_test would take it for a keyword of its own.
  endif()
  set(${variable} "${word}" PARENT_SCOPE)
  set(code_${keyword} "${code} \"\${${variable}}\"" PARENT_SCOPE)
endfunction()

function(heddle_add_gpu_test)
  set(values NAME GPUS TIMEOUT WORKING_DIRECTORY SKIP_RETURN_CODE)
  set(verbatim COMMAND ENVIRONMENT VALGRIND_OPTIONS COMPUTE_SANITIZER_OPTIONS)
  set(lists ${verbatim} LABELS COMPUTE_SANITIZER)
  cmake_parse_arguments(PARSE_ARGV 0 arg VALGRIND "${values}" "${lists}")
  if(NOT DEFINED arg_NAME)
    list(POP_FRONT arg_UNPARSED_ARGUMENTS arg_NAME)
    if("${arg_UNPARSED_ARGUMENTS}" STREQUAL "")
      unset(arg_UNPARSED_ARGUMENTS)
    endif()
  endif()
  _heddle_gpu_check_arguments(heddle_add_gpu_test "NAME name COMMAND program ..." NAME COMMAND)
  if(NOT DEFINED arg_GPUS)
    set(arg_GPUS 1)
  elseif(NOT arg_GPUS MATCHES "^[1-9][0-9]*$")
    _heddle_gpu_fail("the test ${arg_NAME} asks for \"${arg_GPUS}\" GPUs." "Give GPUS a number from 1 up.")
  endif()

  unset(arg_ENVIRONMENT)
  foreach(keyword IN LISTS verbatim ITEMS env NO_OPTIONS)
    set(code_${keyword} "")
  endforeach()
  set(keyword NAME)
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE ${last})
    set(word_${index} "${ARGV${index}}")
    if(word_${index} IN_LIST values OR word_${index} IN_LIST lists OR word_${index} STREQUAL "VALGRIND")
      set(keyword ${word_${index}})
    elseif(keyword IN_LIST verbatim)
      _heddle_gpu_take_test_argument(${keyword} word_${index})
    endif()
  endforeach()

  _heddle_gpu_choose_backend()
  if(NOT HEDDLE_GPU_BACKEND STREQUAL "CPU")
    _heddle_gpu_read_spec_from_environment()
  endif()
  _heddle_gpu_add_test_variant("${arg_NAME}" plain NO_OPTIONS)
  if(arg_VALGRIND)
    _heddle_gpu_find_checker(valgrind HEDDLE_GPU_VALGRIND valgrind)
    _heddle_gpu_add_test_variant("${arg_NAME}.valgrind" valgrind VALGRIND_OPTIONS "${valgrind}"
      --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=definite,indirect
      --show-leak-kinds=definite,indirect --trace-children=yes)
  endif()
  if(DEFINED arg_COMPUTE_SANITIZER OR "COMPUTE_SANITIZER" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    _heddle_gpu_add_sanitizer_variants("${arg_NAME}")
  endif()
endfunction()

# ---- parts/vllm_style.cmake

# The five functions that projects in the style of vLLM call, with the arguments that they pass.

macro(find_python_from_executable executable versions)
  _heddle_gpu_find_python("${executable}" "${versions}")
endmacro()

function(append_cmake_prefix_path package expression)
  if(NOT Python_EXECUTABLE)
    _heddle_gpu_fail("no Python has been chosen." "Call find_python_from_executable first.")
  endif()
  _heddle_gpu_run_python(path -c "import ${package}\nprint(${expression})")
  if(path_error MATCHES "(Import|ModuleNotFound|OS)Error")
    _heddle_gpu_fail_to_import(${package} "${path_error}")
  elseif(path_error)
    _heddle_gpu_fail("${Python_EXECUTABLE} cannot evaluate ${expression}:\n   ${path_error}"
      "Check the expression against the installed version of ${package}.")
  endif()
  # conda's PyTorch links into its environment, which also has the packages that it needs.
  if(IS_SYMLINK "${path}")
    get_filename_component(real_path "${path}" REALPATH)
    if(real_path MATCHES "^(.+)/share/cmake$")
      list(APPEND CMAKE_PREFIX_PATH "${CMAKE_MATCH_1}")
    endif()
  endif()
  set(CMAKE_PREFIX_PATH ${CMAKE_PREFIX_PATH} "${path}" PARENT_SCOPE)
endfunction()

function(override_gpu_arches out language)
  _heddle_gpu_check_language(override_gpu_arches "${language}")
  if(language STREQUAL "CUDA")
    _heddle_gpu_take_gencode_flags()
    set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS}" PARENT_SCOPE)
    set(_heddle_gpu_gencode_flags "${_heddle_gpu_gencode_flags}" PARENT_SCOPE)
  endif()
  _heddle_gpu_resolve_arches(arches ${language} "" "${ARGN}")
  _heddle_gpu_summarize(${language} "the project's choice" "${arches}" "${arches_origin}")
  set(${out} "${arches}" PARENT_SCOPE)
endfunction()

function(get_torch_gpu_compiler_flags out language)
  _heddle_gpu_check_language(get_torch_gpu_compiler_flags "${language}")
  _heddle_gpu_torch_flags(flags ${language})
  set(${out} "${flags}" PARENT_SCOPE)
endfunction()

function(define_gpu_extension_target name)
  _heddle_gpu_target_arguments(arguments define_gpu_extension_target "${ARGN}")
  cmake_parse_arguments(arg "WITH_SOABI" "DESTINATION;LANGUAGE"
    "SOURCES;CXX_SRCS;ARCHITECTURES;COMPILE_FLAGS;INCLUDE_DIRECTORIES;LIBRARIES" ${arguments})
  _heddle_gpu_check_arguments(define_gpu_extension_target
    "NAME DESTINATION folder LANGUAGE CUDA|HIP SOURCES ..." DESTINATION LANGUAGE SOURCES)
  _heddle_gpu_check_language(define_gpu_extension_target "${arg_LANGUAGE}")
  if(NOT TARGET torch)
    _heddle_gpu_fail("${name} needs PyTorch, which has not been found."
      "Call find_package(Torch REQUIRED) before define_gpu_extension_target.")
  endif()

  set(soabi "")
  if(arg_WITH_SOABI)
    set(soabi WITH_SOABI)
  endif()
  set(sources ${arg_SOURCES})
  if(arg_LANGUAGE STREQUAL "HIP")
    list(APPEND sources ${arg_CXX_SRCS})
    list(APPEND arg_LIBRARIES ${TORCH_LIBRARIES})
  endif()
  _heddle_gpu_add_module(${name} ${arg_LANGUAGE} "${arg_DESTINATION}" ${soabi})
  _heddle_gpu_add_sources(${name} ${arg_LANGUAGE} TRUE "${sources}" "${arg_CXX_SRCS}"
                          "${arg_INCLUDE_DIRECTORIES}")
  _heddle_gpu_set_up_compiler(${name} ${arg_LANGUAGE} "${arg_ARCHITECTURES}" ${arg_COMPILE_FLAGS})
  target_include_directories(${name} PRIVATE csrc ${arg_INCLUDE_DIRECTORIES})
  target_link_libraries(${name} PRIVATE torch ${torch_python_LIBRARY} ${arg_LIBRARIES})
endfunction()

# ---- parts/hipify.py

set_property(GLOBAL PROPERTY _heddle_gpu_script_hipify.py [==[
"""Translates one target's sources, and the project's headers that they include, from CUDA to HIP.

The only argument is a file of "key=value" lines. PyTorch's hipify does the translating, in a
scratch folder. It reports the names that it chose, and each source goes where the build expects it.
"""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import re
import sys
import sysconfig
import tempfile
from collections import defaultdict
from pathlib import Path

from torch.utils.hipify import hipify_python

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]+)[">]', re.MULTILINE)
# Replaces an #include that hipify must not see, because hipify would rename the project's own
# files.
PLACEHOLDER = re.compile(r"@heddle_include_(\d+)@")
FIRST_LINE = "@heddle_first_line@\n"


def normal(path: str | Path) -> Path:
    return Path(os.path.abspath(path))


def is_within(path: Path, folders: list[Path]) -> bool:
    return any(folder in path.parents for folder in folders)


class Project:
    """The files that the sources reach through #include, as far as they are the project's own."""

    def __init__(self, include_folders: list[Path], roots: list[Path]) -> None:
        self.include_folders = include_folders
        self.roots = roots
        # A Python environment inside the project is not part of it.
        self.foreign = [normal(sysconfig.get_path(name)) for name in ("purelib", "platlib")]
        self.foreign.append(normal(sys.prefix) / "include")
        self.texts: dict[Path, str] = {}
        self.includes: dict[Path, list[Path]] = {}

    def find_header(self, includer: Path, bracket: str, name: str) -> Path | None:
        if bracket == '"' and (includer.parent / name).is_file():
            return normal(includer.parent / name)
        for folder in self.include_folders:
            path = normal(folder / name)
            if path.is_file():
                is_own = is_within(path, self.roots) and not is_within(path, self.foreign)
                return path if is_own else None
        return None

    def read(self, path: Path) -> None:
        if path in self.includes:
            return
        headers = self.includes[path] = []

        def hide(match: re.Match[str]) -> str:
            header = self.find_header(path, match[1], match[2])
            if header is None:
                return match[0]
            headers.append(header)
            return f"@heddle_include_{len(headers) - 1}@"

        # As Latin-1, bytes of any encoding come through unchanged.
        text = path.read_text(encoding="latin-1")
        self.texts[path] = INCLUDE.sub(hide, re.sub("^\xef\xbb\xbf", "", text))
        for header in headers:
            self.read(header)

    def reached_from(self, start: Path) -> list[Path]:
        reached = [start]
        for path in reached:
            reached += [each for each in dict.fromkeys(self.includes[path]) if each not in reached]
        return reached


def hipify(texts: dict[Path, str]) -> dict[Path, str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = os.path.realpath(scratch)
        copies = {path: f"{folder}/{index}{path.suffix}" for index, path in enumerate(texts)}
        for path, copy in copies.items():
            Path(copy).write_text(FIRST_LINE + texts[path] + "\n", encoding="utf-8")
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            results = hipify_python.hipify(
                project_directory=folder,
                output_directory=folder,
                extra_files=list(copies.values()),
                hipify_extra_files_only=True,
                is_pytorch_extension=True,
                hip_clang_launch=True,  # Clang takes <<<...>>> as it is.
            )
        return {
            path: Path(results[copy].hipified_path or copy).read_text(encoding="utf-8")
            for path, copy in copies.items()
        }


def quoted(path: Path) -> str:
    return '"' + os.fsencode(path).decode("latin-1") + '"'


def write_if_changed(path: Path, text: str) -> None:
    content = text.encode("latin-1")
    if not path.is_file() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def write_translations(
    project: Project, translated: dict[Path, str], outputs: dict[Path, Path], folder: Path
) -> None:
    changed = {path for path, text in project.texts.items() if translated[path] != as_is(text)}
    # A header is copied only if it, or a header that it includes, was changed by the translation.
    copies = {
        path: folder / "headers" / path.relative_to(path.anchor)
        for headers in project.includes.values()
        for path in headers
        if changed.intersection(project.reached_from(path))
    }

    def finished(path: Path) -> str:
        headers = [quoted(copies.get(header, header)) for header in project.includes[path]]
        text = PLACEHOLDER.sub(lambda match: "#include " + headers[int(match[1])], translated[path])
        return text.replace(FIRST_LINE, f"#line 1 {quoted(path)}\n", 1)

    for header, copy in copies.items():
        write_if_changed(copy, finished(header))
    for source, output in outputs.items():
        # Ninja checks the copied headers before this script writes them, but checks the sources
        # again afterwards. So each source gets a digest that changes whenever one of its headers
        # does.
        reached = "".join(finished(path) for path in project.reached_from(source))
        digest = hashlib.sha256(reached.encode("latin-1")).hexdigest()
        write_if_changed(output, f"{finished(source)}\n// {digest}\n")


def as_is(text: str) -> str:
    """Returns what hipify() gives for a text with nothing to translate."""
    return FIRST_LINE + text + "\n"


def escaped_for_make(path: Path) -> str:
    return re.sub("([ #])", r"\\\1", str(path)).replace("$", "$$")


def main(job_file: Path) -> None:
    job: dict[str, list[Path]] = defaultdict(list)
    for line in os.fsdecode(job_file.read_bytes()).splitlines():
        key, _, value = line.partition("=")
        if value:
            job[key].append(normal(value))

    project = Project(job["include"], job["root"])
    for source in job["source"]:
        project.read(source)
    translated = hipify(project.texts)
    translated.update({path: as_is(project.texts[path]) for path in job["verbatim"]})
    folder = job_file.parent
    write_translations(project, translated, dict(zip(job["source"], job["output"])), folder)

    inputs = " ".join(map(escaped_for_make, project.texts))
    stamp = folder / "done"
    (folder / "inputs.d").write_bytes(os.fsencode(f"{escaped_for_make(stamp)}: {inputs}\n"))
    stamp.touch()


if __name__ == "__main__":
    main(normal(sys.argv[1]))
]==])

# ---- parts/torch_facts.py

set_property(GLOBAL PROPERTY _heddle_gpu_script_torch_facts.py [==[
"""Prints what a build needs to know of this Python's PyTorch, as JSON with CMake's lists."""

import json
import re
from pathlib import Path

import torch
from torch.utils import cpp_extension

root = Path(torch.__file__).parent
# conda's PyTorch keeps its headers in the environment. If the package only links to those headers,
# pybind11 is found only next to the real ones.
includes = [*map(Path, cpp_extension.include_paths()), (root / "include/torch").resolve().parent]
backend = "HIP" if torch.version.hip else "CUDA" if torch.version.cuda else ""
names = ["c10", "torch", "torch_cpu", "torch_python"]
if backend:
    names += [f"c10_{backend.lower()}", f"torch_{backend.lower()}"]
# torch/all.h refuses a C++ standard that is too old, as in `#if __cplusplus < 202002L`.
headers = [folder / "torch/all.h" for folder in includes]
guards = "".join(header.read_text("utf-8") for header in headers if header.is_file())
standards = re.findall(r"__cplusplus < 20(\d\d)", guards)

facts = {
    "version": str(torch.__version__),
    "backend": backend,
    "standard": max(["17", *standards]),
    "includes": ";".join(map(str, includes)),
    "libraries": ";".join(str(root / "lib" / f"lib{name}.so") for name in names),
    "abi": f"_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
    "CUDA_flags": ";".join(cpp_extension.COMMON_NVCC_FLAGS),
    "HIP_flags": ";".join(cpp_extension.COMMON_HIP_FLAGS + cpp_extension.COMMON_HIPCC_FLAGS),
}
print(json.dumps(facts))
]==])

# ---- parts/explain_torch_header.sh

set_property(GLOBAL PROPERTY _heddle_gpu_script_explain_torch_header.sh [==[
#!/bin/sh
# Usage: explain_torch_header.sh TARGET CUDA|ROCm TORCH_VERSION PYTHON COMPILER...
# Runs the compiler for an extension whose PyTorch was not built for the extension's GPU back end.
# If the compiler fails on a header that only such a build of PyTorch has, explains why. Only the
# compiler knows which headers a source needs, so this cannot be checked earlier.
set -u
target=$1 platform=$2 version=$3 python=$4
shift 4

{ errors=$("$@" 2>&1 >&3 3>&-); } 3>&1
status=$?
[ -z "$errors" ] || printf '%s\n' "$errors" >&2
[ "$status" -eq 0 ] && exit

# GCC says `NAME: No such file`, in any language, and Clang `'NAME' file not found`. A header that
# was found is named by its whole path.
name='((c10|ATen|torch)/([a-z0-9_]+/)*(cuda|hip|cudnn|miopen)|THC|THH)/[A-Za-z0-9_/]+\.(h|hpp|cuh)'
header=$(printf '%s\n' "$errors" | grep -aoE " $name ?:|'$name' file not found" | grep -oE "$name" | head -n 1)
[ -z "$header" ] || cat >&2 <<END
HeddleGpu: $target needs a $platform build of PyTorch. $python has PyTorch $version, which is not one, and so lacks $header.
Install a $platform build there (https://pytorch.org/get-started/locally/) or choose a Python that has one, and configure in a new build folder. Building needs no GPU.
END
exit "$status"
]==])

# ---- parts/run_test.sh

set_property(GLOBAL PROPERTY _heddle_gpu_script_run_test.sh [==[
#!/bin/sh
# Usage: run_test.sh CUDA|HIP|CPU plain|valgrind|compute-sanitizer COMMAND...
# Runs a test on the GPUs that CTest gave it. Under a checker, COMMAND starts with the checker, and
# the test passes only if the checker reports on the program and finds nothing.
set -u
backend=$1 checker=$2
shift 2

fail() {
  echo "HeddleGpu: $*" >&2
  exit 1
}

# A resource id is an index into the visible GPUs, which under a lease are not all of the machine's.
# Only one variable is narrowed, because frameworks refuse several. For HIP that is the first
# variable in the loop that is set, or else HIP_VISIBLE_DEVICES. The HIP and CUDA variables index
# the GPUs that ROCR_VISIBLE_DEVICES leaves.
variable=CUDA_VISIBLE_DEVICES
if [ "$backend" = HIP ]; then
  for variable in HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES; do
    printenv "$variable" >/dev/null && break
  done
fi
devices='' group=0
while [ "$group" -lt "${CTEST_RESOURCE_GROUP_COUNT:-0}" ]; do
  id=$(printenv "CTEST_RESOURCE_GROUP_${group}_GPUS" | sed 's/^id:\([^,]*\),.*/\1/')
  group=$((group + 1))
  case $id in
    '') continue ;;
    *[!0-9]*) fail "the resource spec has a GPU with the id \"$id\". Number the GPUs from 0." ;;
  esac
  device=$id
  if visible=$(printenv "$variable"); then
    device=$(echo "$visible," | cut -d, -f "$((id + 1))")
    [ -n "$device" ] ||
      fail "the resource spec has a GPU $id, and $variable is \"$visible\". List only visible GPUs."
  fi
  case ,$devices, in
    *,"$device",*) ;;
    *) devices=${devices:+$devices,}$device ;;
  esac
done
if [ -n "$devices" ]; then
  # HIP ignores CUDA_VISIBLE_DEVICES next to its own variable, and vLLM refuses two that differ. An
  # empty value is kept, because it hides NVIDIA's GPUs.
  [ "$variable" = HIP_VISIBLE_DEVICES ] && [ -n "${CUDA_VISIBLE_DEVICES-}" ] && unset CUDA_VISIBLE_DEVICES
  export "$variable=$devices"
fi

[ "$checker" = plain ] && exec "$@"

command -v "$1" >/dev/null || fail "not checked: there is no $1. Install it, and put it on PATH."
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
{
  "$@" 2>&1
  echo $? >"$scratch/status"
} | tee "$scratch/log"

has() { grep -Eq "==+ $1" "$scratch/log"; }
if has '.*(before first instrumented API call|No attachable process|Internal Sanitizer Error)' ||
  ! has '(ERROR|RACECHECK) SUMMARY: '; then
  fail "not checked: $checker never attached to the program, or did not see it end."
fi
# The exit code misses racecheck's warnings, and findings in a child process.
has '(ERROR|RACECHECK) SUMMARY: [1-9]' && fail "$checker has findings."
exit "$(cat "$scratch/status")"
]==])
