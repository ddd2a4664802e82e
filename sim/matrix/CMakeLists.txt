# The replayer is built with the runtime's sources, and reads and writes with their helpers.
add_library(retick-matrix-format STATIC replayer/format.c)
target_include_directories(retick-matrix-format PUBLIC ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(retick-matrix-format PUBLIC retick-core)
retick_strict(retick-matrix-format)

add_library(retick-matrix STATIC
  build.c compare.c debug_file.c match_file.c matrix.c process.c record.c save_pairs.c saves.c
  stage.c table.c targets.c timeline.c trial.c)
target_compile_definitions(retick-matrix PRIVATE XXHASH_HEADER="${XXHASH_INCLUDE_DIR}/xxhash.h")
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
target_link_libraries(retick-matrix PRIVATE retick-matrix-format retick-diagnose retick-replay
  retick-search retick-run retick-reports PkgConfig::JANSSON)
retick_strict(retick-matrix)

target_sources(retick-cli PRIVATE matrix_command.c)
target_link_libraries(retick-cli PRIVATE retick-matrix)

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
