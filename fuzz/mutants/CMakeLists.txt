add_test(NAME mutants-apply COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh --verify)
add_test(NAME mutants-runner COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/runner_test.sh)
set_tests_properties(mutants-apply mutants-runner PROPERTIES LABELS once)
