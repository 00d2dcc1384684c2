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
