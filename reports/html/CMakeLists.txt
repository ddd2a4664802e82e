pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB embedded CONFIGURE_DEPENDS page/* queries/*.sql)
add_custom_command(OUTPUT files.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${embedded}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${embedded} embed.cmake
  VERBATIM)

add_library(retick-html STATIC read.c write.c ${CMAKE_CURRENT_BINARY_DIR}/files.c)
target_compile_definitions(retick-html PRIVATE _GNU_SOURCE)
target_include_directories(retick-html PUBLIC include PRIVATE . ..)
target_link_libraries(retick-html PUBLIC retick-reports PkgConfig::JANSSON PRIVATE PkgConfig::SQLITE)
retick_strict(retick-html)
