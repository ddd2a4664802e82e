if(NOT RETICK_TESTS)
  return()
endif()
enable_language(CXX)
# Optimizing the tests would take longer than it saves.
add_compile_options(-O0)

add_library(core-rig OBJECT rig/network.c rig/rig.c rig/blank_game.c)
target_link_libraries(core-rig PUBLIC retick-core PkgConfig::CRITERION m)
target_include_directories(core-rig PUBLIC . ..)
retick_warn(core-rig)

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
list(FILTER test_sources EXCLUDE REGEX "/test_(bounds|trace[a-z_]*)\\.c$")
retick_add_tests(core
  SOURCES rig/dyn_model.c rig/full_game.c rig/kinds.c rig/model.c rig/testbed.c cpp_game.cpp cpp_idioms.cpp
    ${test_sources}
  LIBRARIES core-rig)
set_target_properties(core-tests PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)

add_test(NAME core-sides
  COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_C_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/sides.cmake)

file(GLOB trace_sources CONFIGURE_DEPENDS test_trace*.c)
retick_add_tests(trace SOURCES rig/full_game.c rig/kinds.c rig/traces.c ${trace_sources}
  LIBRARIES core-rig)

# Reaching some limits takes a gigabyte.
retick_add_tests(bounds SOURCES test_bounds.c LIBRARIES core-rig)
set_tests_properties(bounds PROPERTIES LABELS once COST 60)
