# enable_language and find_package set variables that a function's caller needs. A macro would leave
# them there, but it evaluates the backslashes in its arguments again. So the public commands are
# functions, which pass up whatever changes between these two calls.

macro(_heddle_gpu_note_variables)
  get_cmake_property(_heddle_gpu_noted VARIABLES)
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

# This function has no variable with a plain name, since that would count as a change.
function(_heddle_gpu_changed_variables _heddle_gpu_noted_out)
  get_cmake_property(_heddle_gpu_noted_all VARIABLES)
  list(FILTER _heddle_gpu_noted_all EXCLUDE REGEX "^(_heddle_gpu_noted|ARG[CNV]|CMAKE_CURRENT_)")
  set(_heddle_gpu_noted_changed "")
  foreach(_heddle_gpu_noted_name IN LISTS _heddle_gpu_noted_all)
    set(_heddle_gpu_noted_key "_heddle_gpu_noted:${_heddle_gpu_noted_name}")
    set(_heddle_gpu_noted_before "${${_heddle_gpu_noted_key}}")
    # The caller sees a new entry of the cache anyway, and a copy would hide later changes to it.
    if(_heddle_gpu_noted_before STREQUAL "" AND DEFINED CACHE{${_heddle_gpu_noted_name}})
      set(_heddle_gpu_noted_before "=$CACHE{${_heddle_gpu_noted_name}}")
    endif()
    if(NOT _heddle_gpu_noted_before STREQUAL "=${${_heddle_gpu_noted_name}}")
      list(APPEND _heddle_gpu_noted_changed "${_heddle_gpu_noted_name}")
    endif()
  endforeach()
  set(${_heddle_gpu_noted_out} "${_heddle_gpu_noted_changed}" PARENT_SCOPE)
endfunction()
