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
