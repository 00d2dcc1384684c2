include("${CMAKE_CURRENT_LIST_DIR}/utils.cmake")
