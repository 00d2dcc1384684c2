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
