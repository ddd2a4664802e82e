enable_language(CXX)
find_library(CHIPMUNK_LIBRARY chipmunk REQUIRED)

# Builds a fixture as a user would: no hidden symbols, no -Bsymbolic, no sanitizer unless asked for.
function(sandbox_fixture name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SANITIZED" "" "SOURCES;OPTIONS;LINK")
  list(TRANSFORM arg_SOURCES PREPEND fixtures/)
  set(target sandbox-fixture-${name})
  add_library(${target} SHARED ${arg_SOURCES})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" C_VISIBILITY_PRESET default CXX_STANDARD 17)
  if(NOT arg_SANITIZED)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endif()
  target_compile_options(${target} PRIVATE -g -O0 -UNDEBUG ${arg_OPTIONS})
  target_link_libraries(${target} PRIVATE ${arg_LINK})
  add_dependencies(sandbox-tests ${target})
endfunction()

retick_add_tests(sandbox
  SOURCES support.c test_calls.c test_environment.c test_faults.c test_files.c
          test_globals.c test_heap.c
          test_loading.c test_repeat.c test_watch.c test_threads.c
  LIBRARIES retick-sandbox m)
set_target_properties(sandbox-tests PROPERTIES ENABLE_EXPORTS ON)
target_compile_definitions(sandbox-tests PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")

add_executable(sandbox-probe probe.c)
target_link_libraries(sandbox-probe PRIVATE retick-sandbox)
set_target_properties(sandbox-probe PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(sandbox-tests sandbox-probe)

sandbox_fixture(engine SOURCES engine.c)
sandbox_fixture(game SOURCES game.c LINK sandbox-fixture-engine m)
sandbox_fixture(tuned SOURCES game.c SANITIZED
  OPTIONS -O2 -ftls-model=initial-exec -D_FORTIFY_SOURCE=2
          $<$<C_COMPILER_ID:Clang>:-fsanitize-coverage=inline-8bit-counters,trace-cmp,stack-depth>
  LINK sandbox-fixture-engine m -Wl,-z,pack-relative-relocs)
sandbox_fixture(descriptors SOURCES game.c OPTIONS $<$<C_COMPILER_ID:GNU>:-mtls-dialect=gnu2>
  LINK sandbox-fixture-engine m -s)
sandbox_fixture(faulty SOURCES faulty.c OPTIONS -fstack-protector-all -w)
sandbox_fixture(optimized SOURCES faulty.c OPTIONS -O2 -w)
sandbox_fixture(modern SOURCES modern.cpp)
sandbox_fixture(bundled SOURCES modern.cpp LINK -static-libstdc++ -static-libgcc
  -Wl,--exclude-libs,ALL)
sandbox_fixture(watched SOURCES watched.cpp)
sandbox_fixture(physics SOURCES physics.c LINK ${CHIPMUNK_LIBRARY})
sandbox_fixture(unresolved SOURCES unresolved.c)
sandbox_fixture(writer SOURCES writer.c OPTIONS -w LINK sqlite3)
sandbox_fixture(streams SOURCES streams.cpp)
sandbox_fixture(doomed SOURCES doomed.c)
include(platform.cmake)
sandbox_fixture(threaded SOURCES threaded.c OPTIONS -w LINK m)
sandbox_fixture(unwinding SOURCES unwinding.cpp)
