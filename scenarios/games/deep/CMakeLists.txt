# Games for `retick fuzz`, in games/deep. clang builds them with coverage, whatever builds the rest.
find_program(RETICK_CLANG clang)
add_custom_target(deep ALL)

# covered_game(FILE SOURCES ... DEFINES ...) builds games/deep/FILE.so.
function(covered_game file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;DEFINES")
  set(output ${PROJECT_BINARY_DIR}/games/deep/${file}.so)
  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(TRANSFORM arg_DEFINES PREPEND -D)
  file(GLOB headers ${PROJECT_SOURCE_DIR}/core/include/retick/*.h ../arena/*.h ../heist/*.h
    ../outpost/*.h ../zoo/zoo.h)
  add_custom_command(OUTPUT ${output} DEPENDS ${arg_SOURCES} ${headers} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/games/deep
    COMMAND ${RETICK_CLANG} -std=c17 -O1 -g -shared -fPIC -ffp-contract=off
      -fsanitize=fuzzer-no-link -I ${PROJECT_SOURCE_DIR}/core/include ${arg_DEFINES}
      ${arg_SOURCES} -o ${output})
  add_custom_target(deep-${file} DEPENDS ${output})
endfunction()

foreach(name dojo forge harbour)
  # The project's own compiler holds the sources to its warnings, and shows them to the linter.
  add_library(deep-${name}-plain MODULE ${name}.c)
  set_target_properties(deep-${name}-plain PROPERTIES PREFIX "" OUTPUT_NAME ${name}-plain
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/games/deep)
  target_include_directories(deep-${name}-plain PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_compile_definitions(deep-${name}-plain PRIVATE GAME_NAME="${name}" FAULTY=1)
  target_compile_options(deep-${name}-plain PRIVATE -g)
  retick_strict(deep-${name}-plain)
  add_dependencies(deep deep-${name}-plain)
  if(RETICK_CLANG)
    covered_game(${name} SOURCES ${name}.c DEFINES GAME_NAME="${name}" FAULTY=1)
    covered_game(${name}-healthy SOURCES ${name}.c DEFINES GAME_NAME="${name}" FAULTY=0)
    add_dependencies(deep deep-${name} deep-${name}-healthy)
  endif()
endforeach()

# The sample games, on demand: the targets deep-arena, deep-heist and deep-outpost.
if(RETICK_CLANG)
  foreach(name arena heist outpost)
    file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ../${name}/*.c)
    covered_game(${name} SOURCES ${sources})
  endforeach()
endif()
