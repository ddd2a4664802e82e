enable_language(CXX)
find_program(CLANG_PROGRAM clang)
find_program(GCC_PROGRAM gcc)
find_program(RUSTC_PROGRAM rustc)

retick_add_tests(graph SOURCES support.c names_test.c compare_test.c blocks_test.c
  LIBRARIES retick-graph)
target_compile_definitions(graph-tests PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")

# graph_fixture(NAME SOURCE COMPILER ARGUMENT...) builds NAME.so as a user would. The tests skip a
# fixture that is missing.
function(graph_fixture name source compiler)
  if(compiler)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/${source})
    add_custom_command(OUTPUT ${name}.so DEPENDS ${source} VERBATIM
      COMMAND ${compiler} -g ${source} -o ${name}.so ${ARGN})
    add_custom_target(graph-fixture-${name} DEPENDS ${name}.so)
    add_dependencies(graph-tests graph-fixture-${name})
  endif()
endfunction()

set(shared -shared -fPIC -w)
graph_fixture(kingdom kingdom.cpp ${CMAKE_CXX_COMPILER} ${shared} -std=c++17)
graph_fixture(dungeon dungeon.c ${CMAKE_C_COMPILER} ${shared})
graph_fixture(dungeon-lto dungeon.c ${GCC_PROGRAM} ${shared} -O2 -flto)
graph_fixture(dungeon-split dungeon.c ${GCC_PROGRAM} ${shared} -gsplit-dwarf -gdwarf-4)
graph_fixture(dungeon-clang dungeon.c ${CLANG_PROGRAM} ${shared} -O2)
graph_fixture(dungeon-stripped dungeon.c ${CMAKE_C_COMPILER} ${shared} -s)
graph_fixture(dungeon-separate dungeon.c ${CMAKE_C_COMPILER} ${shared}
  COMMAND ${CMAKE_OBJCOPY} --only-keep-debug dungeon-separate.so dungeon-separate.debug
  COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=dungeon-separate.debug
          dungeon-separate.so)
graph_fixture(harbour harbour.rs ${RUSTC_PROGRAM} --crate-type cdylib --edition 2021 -A warnings)
find_library(LIBCXX_LIBRARY c++)
if(LIBCXX_LIBRARY)
  graph_fixture(kingdom-llvm kingdom.cpp ${CLANG_PROGRAM} --driver-mode=g++ ${shared} -std=c++17
    -stdlib=libc++)
endif()
