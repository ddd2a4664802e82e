enable_language(CXX)

retick_add_tests(adapter
  SOURCES rig.c comparing_test.c contract_test.c layout_test.c script_test.c verdicts_test.c
    ${TERMINAL}
  LIBRARIES retick-replay retick-script)
retick_host_games(adapter-tests)
target_compile_definitions(adapter-tests PRIVATE
  FIXTURES="${CMAKE_CURRENT_BINARY_DIR}" SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
  PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(adapter-tests retick)

# Builds a fixture as a user would, without the sanitizers: it reads unset memory on purpose.
function(adapter_fixture name source)
  set(target adapter-fixture-${name})
  add_library(${target} SHARED fixtures/${source})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" CXX_STANDARD 17)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(${target} PRIVATE -fno-sanitize=all -g -O0 ${ARGN})
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  add_dependencies(adapter-tests ${target})
endfunction()

set(typed "-DSTATE_TYPE=\"struct game\"")
adapter_fixture(bytes rovers.c)
adapter_fixture(typed rovers.c ${typed})
adapter_fixture(local rovers.c ${typed} "-DFLAGS=(RTK_LOCAL_SAVES + RTK_FIXED_ROSTER)")
adapter_fixture(hashed rovers.c ${typed} -DHASHES)
adapter_fixture(described rovers.c -DDESCRIBES)
adapter_fixture(threaded rovers.c -DTHREADS)
adapter_fixture(stripped rovers.c ${typed} -g0)
adapter_fixture(no-load rovers.c -DCHANGE=load=NULL)
adapter_fixture(no-size rovers.c -DCHANGE=struct_size=0)
adapter_fixture(wide rovers.c -DCHANGE=input_size=257)
adapter_fixture(colony colony.c -O1)
adapter_fixture(colony-stub colony.c -O1 -DHASH=0)
adapter_fixture(colony-hashed colony.c -O1 "-DHASH=game->food")
adapter_fixture(colony-memory colony.c -O1 -DMEMORY_BYTES=4096 -DDESCRIBES)
adapter_fixture(colony-1-mib colony.c -O1 -DMEMORY_BYTES=0x100000)
adapter_fixture(colony-16-mib colony.c -O1 -DMEMORY_BYTES=0x1000000)
add_test(NAME adapter-large-saves COMMAND adapter-tests --filter verdicts/large_saves_*)
set_tests_properties(adapter-large-saves PROPERTIES LABELS "long;once" ENVIRONMENT LARGE_SAVE=16)
adapter_fixture(engine engine.cpp)
adapter_fixture(engine-dwarf4 engine.cpp -gdwarf-4)
adapter_fixture(modern modern.cpp)
adapter_fixture(modern-dwarf4 modern.cpp)
target_link_libraries(adapter-fixture-modern PRIVATE adapter-fixture-engine)
target_link_libraries(adapter-fixture-modern-dwarf4 PRIVATE adapter-fixture-engine-dwarf4)

# The empty files stand for a bundled game, beside the test program, and for a project's games.
retick_add_tests(game-path SOURCES game_path_test.c LIBRARIES retick-game)
foreach(game games/arena build/games/arena build/games/mine)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/${game}.so "")
endforeach()
target_compile_definitions(game-path-tests PRIVATE TEST_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
