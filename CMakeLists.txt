cmake_minimum_required(VERSION 3.25)
file(STRINGS core/include/retick/base.h version REGEX "^#define RTK_VERSION_")
list(TRANSFORM version REPLACE ".* " "")
list(JOIN version . version)
project(retick VERSION ${version} LANGUAGES C)

option(RETICK_HARNESS "Build the harness and not just the runtime and netsim" ${PROJECT_IS_TOP_LEVEL})
option(RETICK_SAMPLES "Build the sample games and the zoo, which need C++ and Chipmunk2D"
  ${PROJECT_IS_TOP_LEVEL})
option(RETICK_TESTS "Build Retick's own tests" ${PROJECT_IS_TOP_LEVEL})
option(RETICK_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
option(RETICK_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(RETICK_FUZZ "Build the libFuzzer targets, with clang and the sanitizers" OFF)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(RETICK_FUZZ)
  set(RETICK_SANITIZE ON)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(RETICK_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
  # Clang puts the sanitizers in the program, and leaves out the part that a game in C++ needs.
  if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
    add_link_options(
      "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-fsanitize-link-c++-runtime;-lstdc++>")
  endif()
endif()

# The strict warnings that every source file must be clean under.
function(retick_strict target)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    $<$<BOOL:${RETICK_WERROR}>:-Werror>)
endfunction()

# The warnings that tests must be clean under.
function(retick_warn target)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${RETICK_WERROR}>:-Werror>)
endfunction()

# retick_add_tests(NAME SOURCES ... LIBRARIES ...) makes one Criterion program, NAME-tests.
function(retick_add_tests name)
  if(NOT RETICK_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}-tests ${arg_SOURCES})
  target_link_libraries(${name}-tests PRIVATE ${arg_LIBRARIES} PkgConfig::CRITERION)
  retick_warn(${name}-tests)
  add_test(NAME ${name} COMMAND ${name}-tests)
  # Without abort_on_error, Criterion passes a test that leaks.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=abort_on_error=1 TIMEOUT 600)
endfunction()

if(RETICK_HARNESS OR RETICK_TESTS)
  find_package(PkgConfig REQUIRED)
endif()
if(RETICK_TESTS)
  enable_testing()
  pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
endif()

include(sim/package/retick-functions.cmake)
add_subdirectory(core)
add_subdirectory(netsim)
if(RETICK_HARNESS)
  add_subdirectory(reports)
  add_subdirectory(sim)
  if(RETICK_SAMPLES OR RETICK_TESTS)
    add_subdirectory(scenarios)
  endif()
endif()
if(RETICK_HARNESS AND RETICK_TESTS)
  add_subdirectory(fuzz/generated)
  add_subdirectory(fuzz/mutants)
  add_test(NAME layers COMMAND ${PROJECT_SOURCE_DIR}/.ci/tests/layers.sh)
  set_tests_properties(layers PROPERTIES LABELS once)
endif()
if(RETICK_FUZZ)
  add_subdirectory(fuzz)
endif()
include(sim/package/install.cmake)
