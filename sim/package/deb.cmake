# Has "cpack" in the build tree make a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The Retick authors" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "finds, explains and reproduces desyncs in multiplayer games")
set(CPACK_PACKAGE_DESCRIPTION "\
Retick runs a whole match, a server and its clients, headless in one process,
on a simulated network and in virtual time. This package has the program, the
runtime's static libraries and headers, a CMake package and the manual.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# dpkg-shlibdeps names the shared libraries. retick matrix compiles the runtime, and so xxhash.h.
# A program that links retick::udp links libsodium.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# No symbol shows that the database needs SQLite's STRICT tables.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libxxhash-dev, libsodium-dev (>= 1.0.18), libsqlite3-0 (>= 3.37)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake (>= 3.25), gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "clang, libclang-rt-dev, gdb, qemu-user")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/deb-layout.cmake)
include(CPack)
