# The replayer is built with the runtime's sources, and reads and writes with their helpers.
add_library(retick-matrix-format STATIC replayer/format.c)
target_include_directories(retick-matrix-format PUBLIC ${PROJECT_SOURCE_DIR}/core)
target_link_libraries(retick-matrix-format PUBLIC retick-core)
retick_strict(retick-matrix-format)

retick_folder_library(retick-matrix-format retick-diagnose retick-generate PkgConfig::JANSSON)
target_compile_definitions(retick-matrix PRIVATE XXHASH_HEADER="${XXHASH_INCLUDE_DIR}/xxhash.h")

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
