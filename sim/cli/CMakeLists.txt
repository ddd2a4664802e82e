pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

string(JOIN " " build_description ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}
  ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_BUILD_TYPE})
if(RETICK_SANITIZE)
  string(APPEND build_description " sanitized")
endif()
configure_file(version.h.in cli/version.h @ONLY)

# All of the program but the script engine, which the tests replace. The folders of the larger
# commands add their own sources and libraries.
add_library(retick-cli OBJECT
  arguments.c batch.c check_command.c console.c diff_command.c discover.c hunt_log.c
  import_command.c json.c known.c list_command.c main.c option.c past_known.c pending_traces.c
  play_command.c
  replay_command.c replay_job.c results.c run_command.c shell.c shrink_command.c shrunk_scenario.c
  stale_reports.c suite.c sweep.c tally.c)
target_include_directories(retick-cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(retick-cli PRIVATE retick-diagnose retick-play
  retick-replay retick-search retick-run retick-reports retick-netsim PkgConfig::JANSSON)
retick_strict(retick-cli)

if(TARGET retick-script)
  add_executable(retick)
  # Games link to nothing: they find the whole runtime in the program that loads them.
  target_link_libraries(retick PRIVATE retick-cli retick-script)
  set_target_properties(retick PROPERTIES
    ENABLE_EXPORTS ON
    LINK_LIBRARY_OVERRIDE_retick-core WHOLE_ARCHIVE
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

if(RETICK_TESTS)
  add_executable(retick-with-fake-scripts tests/fake_script.c)
  target_link_libraries(retick-with-fake-scripts PRIVATE retick-cli retick-run)
  set_target_properties(retick-with-fake-scripts PROPERTIES
    OUTPUT_NAME retick RUNTIME_OUTPUT_DIRECTORY fake)
  retick_strict(retick-with-fake-scripts)

  retick_add_tests(cli
    SOURCES tests/terminal.c tests/run_test.c tests/setup_test.c tests/usage_test.c)
  add_dependencies(cli-tests retick-with-fake-scripts)
  target_compile_definitions(cli-tests PRIVATE
    PROGRAM_FOLDER="$<TARGET_FILE_DIR:retick-with-fake-scripts>"
    SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

  retick_add_tests(bad-input SOURCES
    tests/bad_input_test.c tests/limits_test.c tests/terminal.c)
  add_dependencies(bad-input-tests retick retick-with-fake-scripts pong-game)
  target_compile_definitions(bad-input-tests PRIVATE PROGRAM_FOLDER="${PROJECT_BINARY_DIR}"
    FAKE_PROGRAM="$<TARGET_FILE:retick-with-fake-scripts>" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  set_tests_properties(bad-input PROPERTIES LABELS once)
endif()
