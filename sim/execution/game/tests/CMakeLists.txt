enable_language(CXX)

add_custom_target(adapter-fixtures)
set_target_properties(adapter-fixtures PROPERTIES FOLDER_OF_FILES ${CMAKE_CURRENT_BINARY_DIR})

# Adds a test program that plays the fixtures. The tests of savediff use these functions too.
function(adapter_tests name)
  retick_add_tests(${name} SOURCES ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/rig.c ${ARGN}
    LIBRARIES retick-replay retick-script)
  retick_host_games(${name}-tests)
  get_target_property(folder adapter-fixtures FOLDER_OF_FILES)
  target_compile_definitions(${name}-tests PRIVATE
    FIXTURES="${folder}" SOURCES="${CMAKE_CURRENT_SOURCE_DIR}"
    PROGRAM_FOLDER="${PROJECT_BINARY_DIR}" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  add_dependencies(${name}-tests adapter-fixtures)
endfunction()

# Builds a fixture as a user would, without the sanitizers: it reads unset memory on purpose.
function(adapter_fixture name source)
  set(target adapter-fixture-${name})
  add_library(${target} SHARED fixtures/${source})
  get_target_property(folder adapter-fixtures FOLDER_OF_FILES)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${folder} CXX_STANDARD 17)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_options(${target} PRIVATE -fno-sanitize=all -g -O0 ${ARGN})
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  add_dependencies(adapter-fixtures ${target})
endfunction()

adapter_tests(adapter contract_test.c layout_test.c script_test.c)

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
