enable_language(CXX)
add_library(retick-matrix-fixtures OBJECT
  fixtures/cargo.c fixtures/farm.c fixtures/fleet.cpp fixtures/fleet_turn.c)
target_include_directories(retick-matrix-fixtures PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
set_target_properties(retick-matrix-fixtures PROPERTIES CXX_STANDARD 20 EXCLUDE_FROM_ALL ON)

retick_add_tests(matrix-format SOURCES format_test.c targets_test.c LIBRARIES retick-matrix)

# The two share a folder, and so the runtimes that either has built.
add_test(NAME matrix-platforms
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/platforms.sh $<TARGET_FILE:retick> clang-O0 aarch64 s390x)
add_test(NAME matrix-behaviour
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/behaviour.sh $<TARGET_FILE:retick>)
set_tests_properties(matrix-platforms matrix-behaviour PROPERTIES
  LABELS once COST 100 TIMEOUT 900 RESOURCE_LOCK matrix
  ENVIRONMENT MATRIX_TEST_FOLDER=${CMAKE_CURRENT_BINARY_DIR}/work)
set_property(TEST matrix-behaviour APPEND PROPERTY LABELS long)
