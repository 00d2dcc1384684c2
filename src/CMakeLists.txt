# A worker needs only glibc on its host, so every other library is linked statically.
find_library(YAML_LIBRARY libyaml.a REQUIRED)
set(OPENSSL_USE_STATIC_LIBS ON)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)

# Makes the folder NAME a library. Its headers are reachable only through a link of its own, so
# including a folder that is not listed after USES, or used by one that is, fails the build.
function(heddle_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE")
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  set(include_root ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${include_root}/${name} SYMBOLIC)
  list(TRANSFORM arg_USES PREPEND heddle_)
  add_library(heddle_${name} STATIC ${sources})
  target_include_directories(heddle_${name} PUBLIC ${include_root})
  target_link_libraries(heddle_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()

# Both sides.
heddle_folder(base PRIVATE OpenSSL::Crypto)
heddle_folder(expr USES base)
heddle_folder(workflow USES expr PRIVATE ${YAML_LIBRARY})
heddle_folder(protocol USES workflow)
heddle_folder(gpu USES protocol PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
heddle_folder(lease USES gpu)

# The worker.
heddle_folder(exec USES base)
heddle_folder(builtins USES protocol)
heddle_folder(worker USES builtins exec lease)

# The coordinator.
heddle_folder(config USES gpu)
heddle_folder(plan USES protocol)
heddle_folder(sources USES plan)
heddle_folder(store USES protocol)
heddle_folder(fleet USES lease plan)
heddle_folder(lint USES config gpu plan PRIVATE Threads::Threads)
heddle_folder(report USES fleet lint store)
heddle_folder(run USES report sources)

heddle_folder(cli USES run worker PRIVATE CLI11::CLI11)
target_compile_definitions(heddle_cli PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")

add_executable(heddle main.cpp)
target_link_libraries(heddle PRIVATE heddle_cli)
target_link_options(heddle PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,--build-id,--as-needed)
