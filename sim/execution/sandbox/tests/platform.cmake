# The tests of plugins, fibers, allocators and the processor's own instructions.
find_library(GC_LIBRARY gc REQUIRED)
find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
target_sources(sandbox-tests PRIVATE
  test_allocators.c test_fibers.c test_instructions.c test_plugins.c)

function(sandbox_plugin name)
  sandbox_fixture(${name} ${ARGN})
  set_target_properties(sandbox-fixture-${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY plugins)
endfunction()

sandbox_fixture(plugin-host SOURCES plugin_host.c OPTIONS -w)
set_target_properties(sandbox-fixture-plugin-host PROPERTIES BUILD_RPATH "$ORIGIN/plugins")
sandbox_plugin(helper SOURCES plugin_helper.c OPTIONS -w)
sandbox_plugin(first SOURCES plugin.c OPTIONS -w -DNUMBER=1 LINK sandbox-fixture-helper)
sandbox_plugin(second SOURCES plugin.c OPTIONS -w -DNUMBER=2 LINK sandbox-fixture-helper)
sandbox_plugin(lazy SOURCES plugin_lazy.c OPTIONS -w LINK -Wl,-z,lazy)
sandbox_plugin(throwing SOURCES plugin_throwing.cpp)

sandbox_fixture(fibers SOURCES fibers.c OPTIONS -w -O1 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2)
sandbox_fixture(collected SOURCES collected.c OPTIONS -w LINK ${GC_LIBRARY})

sandbox_fixture(arena SOURCES arena.c OPTIONS -w)
sandbox_fixture(own-malloc SOURCES allocating.c arena.c OPTIONS -w)
sandbox_fixture(linked-malloc SOURCES allocating.c OPTIONS -w LINK sandbox-fixture-arena)
sandbox_fixture(jemalloc SOURCES allocating.c OPTIONS -w -DJEMALLOC LINK ${JEMALLOC_LIBRARY})

sandbox_fixture(hardware SOURCES hardware.c OPTIONS -w)
sandbox_fixture(unmarked SOURCES hardware.c OPTIONS -w -DUNMARKED LINK -s)
