enable_language(CXX)
add_custom_target(zoo)

# Built as a user's code would be: symbols are visible, and there is no sanitizer.
function(zoo_library target type file)
  add_library(${target} ${type} ${ARGN})
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${file} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/games/zoo
    C_VISIBILITY_PRESET default CXX_STANDARD 20 BUILD_RPATH_USE_ORIGIN ON)
  target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/core/include)
  retick_strict(${target})
  target_compile_options(${target} PRIVATE -g -ffp-contract=off -fno-sanitize=all
    -Wno-unused-parameter -Wno-missing-field-initializers)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  add_dependencies(zoo ${target})
endfunction()

function(zoo_game source file faulty)
  cmake_path(GET source STEM name)
  set(target zoo-${file})
  zoo_library(${target} MODULE ${file} ${source})
  target_compile_definitions(${target} PRIVATE GAME_NAME="${name}" FAULTY=${faulty})
  # An optimizer may give an unset value any value that it likes, and C++ is slow to optimize.
  if(source MATCHES "unset|cpp$")
    target_compile_options(${target} PRIVATE -O0 $<${faulty}:-Wno-uninitialized>)
  endif()
  if(source MATCHES "^float/|contact-cache")
    target_link_libraries(${target} PRIVATE zoo-engine m)
  endif()
  if(source MATCHES "plugin")
    add_dependencies(${target} zoo-weather)
  endif()
  if(faulty)
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

zoo_library(zoo-engine SHARED libengine engine.c)
target_link_libraries(zoo-engine PRIVATE m)
zoo_library(zoo-weather MODULE weather weather.c)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS games.txt)
file(STRINGS games.txt lines REGEX "^[a-z]")
foreach(line IN LISTS lines)
  string(REGEX MATCH "^[^ ]+" source "${line}")
  cmake_path(GET source STEM name)
  if(line STREQUAL source)
    zoo_game(${source} ${name} 0)
  else()
    zoo_game(${source} ${name} 1)
    zoo_game(${source} ${name}-healthy 0)
  endif()
endforeach()

if(RETICK_TESTS)
  # Under the sanitizers, one game for each cause and a look-alike.
  if(RETICK_SANITIZE)
    set(chosen contact-cache preview saved-pointer ecs-unset wall-clock rand rounding padding-bytes)
  endif()
  add_test(NAME zoo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/measure.sh -1 -H 2 -r 1 -k 0 -j 1
    $<TARGET_FILE:retick> ${chosen})
  set_tests_properties(zoo PROPERTIES COST 50)
endif()
