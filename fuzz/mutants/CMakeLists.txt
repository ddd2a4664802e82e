add_executable(mutant-sampler sampler/main.c sampler/mutations.c sampler/tokens.c)
target_link_libraries(mutant-sampler PRIVATE retick-base retick-core)
retick_use_harness(mutant-sampler)

add_test(NAME mutants-apply COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh --verify)
add_test(NAME mutants-runner COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/runner_test.sh)
set_tests_properties(mutants-apply mutants-runner PROPERTIES LABELS once)

retick_add_tests(mutant-sampler SOURCES sampler/tests/mutations_test.c sampler/mutations.c
  sampler/tokens.c LIBRARIES retick-base)
target_include_directories(mutant-sampler-tests PRIVATE sampler)
retick_use_harness(mutant-sampler-tests)
