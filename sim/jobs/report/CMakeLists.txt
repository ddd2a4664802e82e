retick_folder_library(retick-replay retick-html PkgConfig::JANSSON)

if(RETICK_TESTS)
  add_library(report-billboard MODULE tests/billboard.c)
  set_target_properties(report-billboard PROPERTIES PREFIX "" OUTPUT_NAME billboard)
  target_include_directories(report-billboard PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(report-billboard PRIVATE -g)
  retick_strict(report-billboard)

  retick_add_tests(report SOURCES tests/command_test.c ${TERMINAL})
  add_dependencies(report-tests retick report-billboard zoo-static-counter zoo-static-counter-healthy)
  target_compile_definitions(report-tests PRIVATE
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

  add_test(NAME report-page
    COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/tests/page_test.js ${PROJECT_BINARY_DIR})
  set_tests_properties(report-page PROPERTIES LABELS once TIMEOUT 600)
endif()
