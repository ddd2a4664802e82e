# The harness runs on Linux. docs/architecture.md explains its layers, and .ci/layers enforces them.
add_compile_definitions(_GNU_SOURCE)
# A header is named by its own folder, as in "cluster/cluster.h".
include_directories(foundation execution simulation plans jobs program)

pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)

# retick_folder_library(LIBRARY...) builds the current folder's sources as retick-FOLDER.
function(retick_folder_library)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  add_library(retick-${name} STATIC ${sources})
  target_link_libraries(retick-${name} PUBLIC ${ARGN})
  retick_strict(retick-${name})
  # Optimizing sanitized code takes longer than it saves, except in what runs on every tick.
  if(RETICK_SANITIZE AND NOT RETICK_FUZZ AND NOT name MATCHES "^(base|sandbox|game|checks|cluster)$")
    target_compile_options(retick-${name} PRIVATE -O0)
  endif()
endfunction()

# Lets a program load games, which link to nothing and find the whole runtime in it.
function(retick_host_games target)
  set_target_properties(${target} PROPERTIES
    ENABLE_EXPORTS ON LINK_LIBRARY_OVERRIDE_retick-core WHOLE_ARCHIVE)
endfunction()

# For code outside sim/ that includes the harness's headers.
function(retick_use_harness target)
  foreach(layer foundation execution simulation plans jobs)
    target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${layer})
  endforeach()
  target_compile_definitions(${target} PUBLIC _GNU_SOURCE)
  retick_strict(${target})
endfunction()

# For tests that type commands into a shell.
set(TERMINAL ${CMAKE_CURRENT_SOURCE_DIR}/program/cli/tests/terminal.c)

foreach(folder
    foundation/base foundation/model foundation/debuginfo foundation/values
    foundation/overlay
    foundation/scheduler
    execution/sandbox execution/graph execution/vm execution/game
    simulation/savediff simulation/checks simulation/cluster
    plans/replay plans/script plans/generate
    jobs/diagnose jobs/suite jobs/reproduce jobs/shrink jobs/fuzz jobs/play jobs/matrix jobs/report
    jobs/merge jobs/init
    program)
  add_subdirectory(${folder})
endforeach()
if(RETICK_SAMPLES OR RETICK_TESTS)
  add_subdirectory(jobs/bench)
endif()
