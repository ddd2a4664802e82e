add_subdirectory(games)
add_subdirectory(games/deep)
add_subdirectory(games/platform)

if(RETICK_TESTS)
  retick_add_tests(scenarios SOURCES tests/local_code_test.c tests/manual_test.c)
  target_compile_definitions(scenarios-tests PRIVATE _GNU_SOURCE
    SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" RETICK_PROGRAM="$<TARGET_FILE:retick>")
  add_test(NAME adapter-manual COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/adapter_manual.sh
    ${PROJECT_SOURCE_DIR} $<TARGET_FILE:retick>)
  add_test(NAME readme COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tests/readme.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
endif()
