retick_folder_library(retick-diagnose retick-generate)
target_compile_definitions(retick-matrix PRIVATE XXHASH_HEADER="${XXHASH_INCLUDE_DIR}/xxhash.h")

if(RETICK_TESTS)
  add_subdirectory(tests)
endif()
