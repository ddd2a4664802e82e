# A user's project. It takes Retick from RETICK_URL if that is set, and else finds it installed.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C)
add_compile_options(-Werror)

if(RETICK_URL)
  include(FetchContent)
  FetchContent_Declare(retick GIT_REPOSITORY "${RETICK_URL}" GIT_TAG release)
  FetchContent_MakeAvailable(retick)
else()
  find_package(retick 1.0 REQUIRED COMPONENTS core netsim udp retick)
endif()

add_executable(host host.c counter.c)
target_link_libraries(host PRIVATE retick::core)
add_executable(tools tools.c)
target_link_libraries(tools PRIVATE retick::netsim retick::udp)

# A bundled game has the first one's name.
retick_add_game(pong counter.c)
retick_add_game(faulty counter.c)
target_compile_definitions(faulty-game PRIVATE FAULTY)
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  retick_add_game(covered COVERAGE counter.c)
endif()

if(NOT WITHOUT_TESTS)
  enable_testing()
  retick_add_scenarios(scenarios SEEDS 2 OPTIONS --set step=3)
  retick_add_scenarios(scenarios/count.lua PREFIX "again/" TAGS quick LABELS again)
  retick_add_check(pong SEEDS 2)
  retick_add_check(faulty NAME planted SEEDS 2)
endif()
