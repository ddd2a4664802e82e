# Debian's packages for these two are large, so only the tests require them.
find_path(LIBRETRO_INCLUDE libretro.h PATH_SUFFIXES libretro-common)
find_library(GAMBATTE_CORE gambatte_libretro.so PATH_SUFFIXES libretro)
if(LIBRETRO_INCLUDE AND GAMBATTE_CORE)
  foreach(name gambatte gambatte-faulty)
    retick_add_game(${name} adapter.c rom.c)
    target_include_directories(${name}-game SYSTEM PRIVATE ${LIBRETRO_INCLUDE})
    # A core has no soname, and CMake would look for one whose name begins with "lib".
    target_link_libraries(${name}-game PRIVATE -Wl,${GAMBATTE_CORE})
  endforeach()
  target_compile_definitions(gambatte-faulty-game PRIVATE UNSAVED_AUTOFIRE)
endif()
