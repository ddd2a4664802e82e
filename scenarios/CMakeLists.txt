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

  set(released ${CMAKE_CURRENT_SOURCE_DIR}/tests/released)
  file(GLOB releases RELATIVE ${released} CONFIGURE_DEPENDS ${released}/[0-9]*)
  foreach(release IN LISTS releases)
    add_test(NAME released-${release}
      COMMAND ${released}/kept.sh ${PROJECT_SOURCE_DIR} $<TARGET_FILE:retick> ${released}/${release})
    set_tests_properties(released-${release} PROPERTIES LABELS once)
    # The test builds them its own way. This tells editors and linters how.
    file(GLOB games ${released}/${release}/*.c)
    add_library(released-${release} OBJECT EXCLUDE_FROM_ALL ${games})
    target_link_libraries(released-${release} PRIVATE retick::core)
  endforeach()
endif()
