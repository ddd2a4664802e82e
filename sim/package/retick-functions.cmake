# The functions that a game's project calls, whether Retick is installed or a part of its build.
include_guard(GLOBAL)
cmake_policy(VERSION 3.25)

option(RETICK_COVERAGE "Build all games with the coverage counters that guide retick fuzz" OFF)

# retick_add_game(NAME [COVERAGE] SOURCE...)
#
# Makes the target NAME-game, which builds games/NAME.so at the top of the build tree. A game links
# nothing of Retick's: the program that loads it supplies the rtk_ functions.
function(retick_add_game name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "COVERAGE" "" "")
  if(NOT name MATCHES "^[A-Za-z0-9_][A-Za-z0-9_+-]*$")
    message(FATAL_ERROR "retick_add_game: start with the game's name, of letters, digits, _, + "
      "and -, and not with \"${name}\"")
  endif()
  set(target ${name}-game)
  add_library(${target} MODULE ${arg_UNPARSED_ARGUMENTS})
  # A generator with several configurations adds a folder for each.
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/games")
  target_link_libraries(${target} PRIVATE retick::headers)
  # Findings take their names and lines from the debug info, in any configuration.
  target_compile_options(${target} PRIVATE -g)
  if(arg_COVERAGE OR RETICK_COVERAGE)
    if(NOT "${CMAKE_C_COMPILER_ID}${CMAKE_CXX_COMPILER_ID}" MATCHES "Clang")
      message(WARNING "retick_add_game: coverage needs clang, so ${name} is built without it")
    endif()
    target_compile_options(${target} PRIVATE
      "$<$<OR:$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANG_AND_ID:CXX,Clang>>:-fsanitize=fuzzer-no-link>")
  endif()
  if(COMMAND retick_strict AND PROJECT_SOURCE_DIR STREQUAL retick_SOURCE_DIR)
    retick_strict(${target})
  endif()
endfunction()

# Sets what both kinds of test share, from their arguments: `working_directory`, `labels`, and
# `options` for the program.
macro(_retick_prepare_tests default_seeds)
  if(NOT TARGET retick::retick)
    message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION} needs the program retick, which this Retick "
      "was built without. Put set(RETICK_HARNESS ON) before FetchContent_MakeAvailable() or "
      "add_subdirectory(), or install a Retick that was configured with -DRETICK_HARNESS=ON.")
  endif()
  if("SEEDS" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${CMAKE_CURRENT_FUNCTION}: SEEDS needs a number")
  endif()
  if(NOT CMAKE_TESTING_ENABLED)
    message(WARNING "${CMAKE_CURRENT_FUNCTION}: CTest will see no test unless enable_testing() "
      "is called before it")
  endif()
  if(NOT DEFINED arg_SEEDS)
    set(arg_SEEDS ${default_seeds})
  endif()
  cmake_path(APPEND CMAKE_CURRENT_SOURCE_DIR "${arg_WORKING_DIRECTORY}"
    OUTPUT_VARIABLE working_directory)
  set(labels retick ${arg_LABELS})
  # CTest is the one to run things side by side.
  set(options --seeds ${arg_SEEDS} --jobs 1 --out "${CMAKE_BINARY_DIR}/retick-out" ${arg_OPTIONS})
  get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(game_folder "${CMAKE_BINARY_DIR}/games$<$<BOOL:${has_configurations}>:/$<CONFIG>>")
endmacro()

# retick_add_check(GAME [NAME TEST] [SEEDS N] [LABELS LABEL...] [WORKING_DIRECTORY DIR]
#                  [OPTIONS OPTION...])
#
# Adds the test "check/GAME", which runs retick check, by default on 20 seeds.
function(retick_add_check game)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;SEEDS;WORKING_DIRECTORY" "LABELS;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "retick_add_check takes one game, and retick's own options after OPTIONS: "
      "what is \"${arg_UNPARSED_ARGUMENTS}\"?")
  endif()
  _retick_prepare_tests(20)
  if(NOT DEFINED arg_NAME)
    set(arg_NAME "check/${game}")
  endif()
  # With a path, the command that a failure prints works from any folder.
  if(TARGET "${game}-game")
    set(game "$<TARGET_FILE:${game}-game>")
  endif()
  add_test(NAME "${arg_NAME}" COMMAND retick::retick check "${game}" ${options}
    WORKING_DIRECTORY "${working_directory}")
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS "${labels}"
    ENVIRONMENT_MODIFICATION "RETICK_GAME_PATH=path_list_prepend:${game_folder}")
endfunction()

# retick_add_scenarios(PATH... [PREFIX TEXT] [SEEDS N] [TAGS TAG...] [LABELS LABEL...]
#                      [WORKING_DIRECTORY DIR] [OPTIONS OPTION...])
#
# Adds the test "FILE/SCENARIO" for each scenario in these files and folders. They are listed each
# time that CTest starts, so a new one needs no build.
function(retick_add_scenarios)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "PREFIX;SEEDS;WORKING_DIRECTORY" "TAGS;LABELS;OPTIONS")
  if(NOT DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "retick_add_scenarios: start with the scenarios' files or folders")
  endif()
  _retick_prepare_tests(1)
  list(TRANSFORM arg_TAGS PREPEND --tag= OUTPUT_VARIABLE selection)
  foreach(path IN LISTS arg_UNPARSED_ARGUMENTS)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    list(APPEND selection "${path}")
  endforeach()

  get_directory_property(earlier TEST_INCLUDE_FILES)
  list(LENGTH earlier number)
  set(script "${CMAKE_CURRENT_BINARY_DIR}/retick-scenarios-${number}")
  file(GENERATE OUTPUT "${script}$<$<BOOL:${has_configurations}>:-$<CONFIG>>.cmake" CONTENT "\
include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/retick-scenarios.cmake]==])
_retick_register_scenarios([==[$<TARGET_FILE:retick::retick>]==] [==[${selection}]==]
  [==[${options}]==] [==[${CMAKE_CURRENT_SOURCE_DIR}]==] [==[${arg_PREFIX}]==]
  [==[${labels}]==] [==[${working_directory}]==] [==[${game_folder}]==])
")
  if(has_configurations)
    file(WRITE "${script}.cmake" "\
include(\"${script}-\${CTEST_CONFIGURATION_TYPE}.cmake\" OPTIONAL RESULT_VARIABLE found)
if(NOT found)
  add_test([==[${arg_PREFIX}scenarios (choose a configuration with -C)]==] NOT_AVAILABLE)
endif()
")
  endif()
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${script}.cmake")

  # At a place that editors' settings can name, on every machine.
  get_target_property(annotations retick::retick RETICK_ANNOTATIONS)
  configure_file("${annotations}" "${CMAKE_BINARY_DIR}/retick-lua/retick.d.lua" COPYONLY)
endfunction()
