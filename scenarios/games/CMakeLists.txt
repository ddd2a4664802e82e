retick_add_game(pong pong.c)
retick_add_game(tug tug.c)
retick_add_game(orchard orchard.c)
retick_add_game(arena arena/arena.c arena/match.c arena/menu.c arena/controls.c arena/effects.c
  arena/views.c)
retick_add_game(puppets puppets/puppets.c puppets/match.c puppets/diary.c puppets/views.c)
retick_add_game(heist heist/heist.c heist/thieves.c heist/drone.c heist/museum.c heist/views.c)

enable_language(CXX)
retick_add_game(cards cards/rules.cpp cards/views.cpp)
retick_add_game(caravans caravans.cpp)
set_target_properties(cards-game caravans-game PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)

find_library(CHIPMUNK_LIBRARY chipmunk REQUIRED)
foreach(name chipmunk chipmunk-obvious)
  retick_add_game(${name} chipmunk.c)
  target_link_libraries(${name}-game PRIVATE ${CHIPMUNK_LIBRARY})
endforeach()
target_compile_definitions(chipmunk-obvious-game PRIVATE OBVIOUS_SAVE=1)

add_subdirectory(gambatte)
add_subdirectory(libraries)
add_subdirectory(zoo)
