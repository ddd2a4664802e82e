# Describes the installation to CMake and to pkg-config, by relative paths so that it can be moved.
set(made ${PROJECT_BINARY_DIR}/to-install)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/retick)

write_basic_package_version_file(retick-config-version.cmake COMPATIBILITY SameMajorVersion)
set(annotations ${data_folder}/lua/retick.d.lua)
set(functions_folder [[${CMAKE_CURRENT_LIST_DIR}]])
configure_package_config_file(sim/package/retick-config.cmake.in ${made}/retick-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS annotations)
install(EXPORT retick NAMESPACE retick:: FILE retick-targets.cmake DESTINATION ${package_folder})
install(FILES ${made}/retick-config.cmake ${PROJECT_BINARY_DIR}/retick-config-version.cmake
  sim/package/retick-functions.cmake sim/package/retick-scenarios.cmake
  DESTINATION ${package_folder})

# The build tree is a package too, for those who would rather not install.
set(annotations ${annotations_source})
set(functions_folder ${CMAKE_CURRENT_LIST_DIR})
configure_package_config_file(sim/package/retick-config.cmake.in retick-config.cmake
  INSTALL_PREFIX ${PROJECT_BINARY_DIR} INSTALL_DESTINATION ${PROJECT_BINARY_DIR}
  PATH_VARS annotations)
export(EXPORT retick NAMESPACE retick:: FILE retick-targets.cmake)

function(install_pc_file module description requires cflags libs)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX
    BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig OUTPUT_VARIABLE to_prefix)
  set(pc_prefix "\${pcfiledir}/${to_prefix}")
  foreach(folder INCLUDEDIR LIBDIR)
    set(pc_${folder} [[${prefix}]])
    cmake_path(APPEND pc_${folder} ${CMAKE_INSTALL_${folder}})
  endforeach()
  configure_file(sim/package/retick.pc.in ${made}/${module}.pc @ONLY)
  install(FILES ${made}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Options for one language or compiler alone have no place in a .pc file.
string(GENEX_STRIP "${float_options}" plain_options)
list(JOIN plain_options " " plain_options)
install_pc_file(retick-headers "What a game for Retick's harness compiles with"
  "" "-I\${includedir} ${plain_options}" "")
install_pc_file(retick-core "Retick's runtime: a rollback ECS and its netcode"
  "retick-headers = ${PROJECT_VERSION}" "" [[-L${libdir} -lretick-core -lm]])
install_pc_file(retick-netsim "Retick's simulated network"
  "" [[-I${includedir}]] [[-L${libdir} -lretick-netsim]])
if(TARGET retick-udp)
  install_pc_file(retick-udp "Encrypted UDP sockets for Retick's runtime"
    "retick-core = ${PROJECT_VERSION}, libsodium >= 1.0.18" "" [[-L${libdir} -lretick-udp]])
endif()
