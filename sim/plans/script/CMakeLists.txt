# Each distribution has its own name for Lua's pkg-config file, and plain "lua" may be any version.
set(lua_names lua5.4 lua-5.4 lua54 lua)
foreach(name IN LISTS lua_names)
  pkg_check_modules(LUA QUIET IMPORTED_TARGET "${name}>=5.4" "${name}<5.5")
  if(LUA_FOUND)
    break()
  endif()
endforeach()
if(NOT LUA_FOUND)
  list(JOIN lua_names ", " lua_names)
  message(FATAL_ERROR "Retick needs Lua 5.4, but pkg-config has none under these names: ${lua_names}")
endif()

retick_folder_library(retick-cluster PkgConfig::LUA)
file(GLOB native_sources CONFIGURE_DEPENDS native/*.c)
target_sources(retick-script PRIVATE ${native_sources})

file(GLOB lua_modules lua/*.lua)
set_source_files_properties(modules.c PROPERTIES
  COMPILE_DEFINITIONS SCRIPT_MODULE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/lua"
  OBJECT_DEPENDS "${lua_modules}")

if(RETICK_TESTS)
  retick_add_tests(script
    SOURCES tests/api_test.c tests/files_test.c tests/fixture.c tests/language_test.c
      tests/messages_test.c tests/untested_test.c
    LIBRARIES retick-script PkgConfig::LUA)
  target_compile_definitions(script-tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  retick_host_games(script-tests)

  # A program finds games by name in games/ beside it, so the tests have such a folder of their own.
  add_library(script-probe MODULE tests/probe.c)
  set_target_properties(script-probe PROPERTIES
    PREFIX "" OUTPUT_NAME probe LIBRARY_OUTPUT_DIRECTORY games)
  target_include_directories(script-probe PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  retick_strict(script-probe)
  add_dependencies(script-tests script-probe arena-game pong-game sparkler-game vault-1-game vault-2-game)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/games)
  foreach(game arena.so pong.so sparkler.so)
    file(CREATE_LINK ${PROJECT_BINARY_DIR}/games/${game} ${CMAKE_CURRENT_BINARY_DIR}/games/${game}
      SYMBOLIC)
  endforeach()
  set(checks_folder ${PROJECT_BINARY_DIR}/sim/simulation/checks)
  file(CREATE_LINK ${checks_folder}/vault-1.so ${CMAKE_CURRENT_BINARY_DIR}/games/vault.so SYMBOLIC)
  file(CREATE_LINK ${checks_folder}/vault-2.so ${CMAKE_CURRENT_BINARY_DIR}/games/vault-2.so SYMBOLIC)
endif()
