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
