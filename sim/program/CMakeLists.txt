string(JOIN " " build_description ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}
  ${CMAKE_SYSTEM_PROCESSOR} ${CMAKE_BUILD_TYPE})
if(RETICK_SANITIZE)
  string(APPEND build_description " sanitized")
endif()
configure_file(cli/version.h.in cli/version.h @ONLY)

# An object library, so that the tests can link it with a fake script engine.
file(GLOB sources CONFIGURE_DEPENDS main.c cli/*.c commands/*.c commands/*/*.c)
list(FILTER sources EXCLUDE REGEX "/tests/[^/]*$")
add_library(retick-program OBJECT ${sources})
target_include_directories(retick-program PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(retick-program
  PRIVATE retick-fuzz retick-init retick-matrix retick-merge retick-play retick-report
    retick-reproduce retick-shrink retick-suite)
retick_strict(retick-program)

add_executable(retick)
target_link_libraries(retick PRIVATE retick-program retick-script)
retick_host_games(retick)
set_target_properties(retick PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(RETICK_TESTS)
  add_subdirectory(cli/tests)
  add_subdirectory(commands/tests)
endif()
