add_library(retick-netsim STATIC
  sampling.c faults.c jitter.c link.c link_parse.c names.c network.c packets.c pcap.c scanner.c
  traffic.c)
add_library(retick::netsim ALIAS retick-netsim)
target_include_directories(retick-netsim PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
retick_strict(retick-netsim)

if(RETICK_TESTS)
  set(manual ${PROJECT_SOURCE_DIR}/docs/simulated-network.md)
  retick_add_tests(netsim
    SOURCES tests/chance_test.c tests/delay_test.c tests/faults_test.c tests/link_test.c
            tests/mistakes_test.c tests/network_test.c tests/pcap_test.c tests/seed_test.c
            tests/support.c tests/text_test.c
    LIBRARIES retick::netsim m)
  target_compile_definitions(netsim-tests PRIVATE MANUAL_PATH="${manual}")

  # The manual's example is built from the manual, and must print what the manual says it does.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
  file(READ ${manual} manual_text)
  string(REGEX MATCH "```c\n([^`]*)```[^`]*```text\n([^`]*)```" example "${manual_text}")
  set(example_source "${CMAKE_MATCH_1}")
  set(example_output "${CMAKE_MATCH_2}")
  file(CONFIGURE OUTPUT example.c CONTENT "@example_source@" @ONLY)
  add_executable(netsim-example ${CMAKE_CURRENT_BINARY_DIR}/example.c)
  target_link_libraries(netsim-example PRIVATE retick::netsim)
  retick_strict(netsim-example)
  add_test(NAME netsim-example COMMAND netsim-example)
  set_tests_properties(netsim-example PROPERTIES PASS_REGULAR_EXPRESSION "^${example_output}$")
endif()
