add_executable(retick-with-fake-scripts fake_script.c)
target_link_libraries(retick-with-fake-scripts PRIVATE retick-program retick-model)
set_target_properties(retick-with-fake-scripts PROPERTIES
  OUTPUT_NAME retick RUNTIME_OUTPUT_DIRECTORY fake)
retick_strict(retick-with-fake-scripts)

retick_add_tests(cli
  SOURCES terminal.c run_test.c setup_test.c usage_test.c)
add_dependencies(cli-tests retick-with-fake-scripts)
target_compile_definitions(cli-tests PRIVATE
  PROGRAM_FOLDER="$<TARGET_FILE_DIR:retick-with-fake-scripts>"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

retick_add_tests(bad-input SOURCES
  bad_input_test.c limits_test.c terminal.c)
add_dependencies(bad-input-tests retick retick-with-fake-scripts pong-game)
target_compile_definitions(bad-input-tests PRIVATE PROGRAM_FOLDER="${PROJECT_BINARY_DIR}"
  FAKE_PROGRAM="$<TARGET_FILE:retick-with-fake-scripts>" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
set_tests_properties(bad-input PROPERTIES LABELS once)
