# What `cmake --install` and `cpack` deliver. No file names its prefix, so the tree can be moved.
set(root ${PROJECT_SOURCE_DIR})
set(doc share/doc/heddle)

install(TARGETS heddle DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share DESTINATION .)
install(FILES systemd/heddle-serve.service DESTINATION lib/systemd/system)
install(FILES systemd/heddle-recover.service systemd/heddle-recover.timer DESTINATION lib/systemd/user)
install(PROGRAMS providers/ec2.sh DESTINATION share/heddle/providers)
install(FILES ${root}/README.md ${root}/ARCHITECTURE.md ${root}/CHANGELOG.md ${root}/LICENSE
              ${root}/NOTICE ${root}/CONTRIBUTING.md ${root}/SECURITY.md DESTINATION ${doc})
install(FILES ${root}/NOTICE DESTINATION ${doc} RENAME copyright)
install(DIRECTORY ${root}/docs DESTINATION ${doc})
install(FILES Containerfile DESTINATION ${doc}/packaging)
install(DIRECTORY ${root}/examples DESTINATION ${doc} USE_SOURCE_PERMISSIONS
        REGEX "/(examples/[^/]+/build[^/]*|__pycache__)$" EXCLUDE)
foreach(package libarchive-dev libcli11-dev libcmark-gfm-dev libpcre2-dev libpugixml-dev
                libsqlite3-dev libssl-dev libstdc++6 libyaml-dev libzstd-dev rapidjson-dev zlib1g-dev)
  string(REGEX REPLACE "-dev$" "" library ${package})
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION ${doc}/licences RENAME ${library})
  else()
    install(CODE "message(WARNING \"This machine has no notice of ${library}; add one before you pass heddle on\")")
  endif()
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The heddle project")
set(CPACK_PACKAGE_VENDOR "The heddle project")
set(CPACK_PACKAGE_FILE_NAME heddle-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU-aware engine for GitHub Actions workflows")
set(CPACK_PACKAGE_DESCRIPTION
    "heddle runs workflows unchanged on a workstation, in containers, over SSH, on
Slurm or on rented instances. It leases GPUs, tears down what it starts, and
reads sanitizer, test and benchmark results.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bubblewrap, ca-certificates, git, libcurl4, slirp4netns")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "nodejs, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "podman | docker.io, git-lfs, slurm-client")
include(CPack)
