# A worker needs only glibc on its host, so every other library is linked statically.
find_library(YAML_LIBRARY libyaml.a REQUIRED)
find_library(ARCHIVE_LIBRARY libarchive.a REQUIRED)
find_library(ZSTD_LIBRARY libzstd.a REQUIRED)
find_library(DEFLATE_LIBRARY libz.a REQUIRED)
set(OPENSSL_USE_STATIC_LIBS ON)
find_package(OpenSSL REQUIRED COMPONENTS Crypto SSL)
find_library(XML_LIBRARY libpugixml.a REQUIRED)
find_library(REGEX_LIBRARY libpcre2-8.a REQUIRED)
find_library(SQLITE_LIBRARY libsqlite3.a REQUIRED)
find_library(MARKDOWN_LIBRARY libcmark-gfm.a REQUIRED)
find_library(MARKDOWN_EXTENSIONS_LIBRARY libcmark-gfm-extensions.a REQUIRED)
find_library(HTTP_PARSER_LIBRARY libhttp_parser.a REQUIRED)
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
heddle_folder(net USES base PRIVATE OpenSSL::SSL ${HTTP_PARSER_LIBRARY} Threads::Threads)
heddle_folder(workflow USES expr PRIVATE ${YAML_LIBRARY})
heddle_folder(protocol USES workflow)
heddle_folder(blobs USES protocol PRIVATE OpenSSL::Crypto ${DEFLATE_LIBRARY})
heddle_folder(gpu USES protocol PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
heddle_folder(lease USES downloads gpu)
heddle_folder(downloads USES protocol)
heddle_folder(isolation USES net protocol)
heddle_folder(ledger USES protocol)
heddle_folder(supply USES blobs downloads)
heddle_folder(results USES protocol PRIVATE ${XML_LIBRARY} ${REGEX_LIBRARY})

set(packaging ${PROJECT_SOURCE_DIR}/packaging)
file(READ ${packaging}/Containerfile RUNNER_CONTAINERFILE)
file(READ ${packaging}/apparmor-bwrap APPARMOR_PROFILE)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${packaging}/Containerfile ${packaging}/apparmor-bwrap)
configure_file(isolation/shipped_files.cpp.in shipped_files.cpp @ONLY)
target_sources(heddle_isolation PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shipped_files.cpp)

# The worker.
heddle_folder(exec USES base)
heddle_folder(toolkit USES blobs net PRIVATE ${HTTP_PARSER_LIBRARY} Threads::Threads)

heddle_folder(builtins USES blobs net PRIVATE ${ARCHIVE_LIBRARY} ${ZSTD_LIBRARY}
              ${MARKDOWN_EXTENSIONS_LIBRARY} ${MARKDOWN_LIBRARY})
# Without this, the formats of libarchive that are never used would need libxml2, nettle and more.
target_link_options(heddle_builtins INTERFACE LINKER:--gc-sections)
heddle_folder(worker USES builtins exec lease results toolkit)
heddle_folder(warden USES isolation ledger supply worker)

# The coordinator.
heddle_folder(config USES gpu)
heddle_folder(plan USES protocol)
heddle_folder(sources USES downloads plan store)
heddle_folder(store USES blobs)
heddle_folder(history USES results store PRIVATE ${SQLITE_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
heddle_folder(fleet USES config isolation lease ledger plan)
heddle_folder(remote USES fleet supply)
heddle_folder(instances USES remote)
heddle_folder(lint USES config gpu plan PRIVATE Threads::Threads)
heddle_folder(report USES fleet history lint)
heddle_folder(publish USES report PRIVATE ${MARKDOWN_EXTENSIONS_LIBRARY} ${MARKDOWN_LIBRARY})
file(READ publish/report.css REPORT_STYLE_SHEET)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS publish/report.css)
configure_file(publish/style_sheet.cpp.in style_sheet.cpp @ONLY)
target_sources(heddle_publish PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/style_sheet.cpp)
heddle_folder(run USES instances report sources PRIVATE Threads::Threads)
heddle_folder(review USES publish run)
heddle_folder(gpu_test USES run PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(heddle_gpu_test PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")
heddle_folder(serve USES net run PRIVATE OpenSSL::Crypto Threads::Threads)
heddle_folder(dashboard USES publish serve)
file(READ dashboard/dashboard.css DASHBOARD_STYLE_SHEET)
file(READ dashboard/dashboard.js DASHBOARD_SCRIPT)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             dashboard/dashboard.css dashboard/dashboard.js)
configure_file(dashboard/assets.cpp.in dashboard_assets.cpp @ONLY)
target_sources(heddle_dashboard PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/dashboard_assets.cpp)

heddle_folder(cli USES dashboard gpu_test review warden PRIVATE CLI11::CLI11)
target_compile_definitions(heddle_cli PRIVATE HEDDLE_VERSION="${PROJECT_VERSION}")

add_executable(fleet_simulation EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/fleet_simulation.cpp)
target_link_libraries(fleet_simulation PRIVATE heddle_fleet)

add_executable(heddle main.cpp)
target_link_libraries(heddle PRIVATE heddle_cli)
target_link_options(heddle PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,--build-id,--as-needed)
add_custom_command(TARGET heddle POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:heddle>
                           -DSHARE=${PROJECT_BINARY_DIR}/share -P ${packaging}/describe.cmake)
