# A matrix builds these from their sources. Here they are games like the rest of the zoo, which
# `retick check` passes: on one platform nothing is wrong with them.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS games.txt)
file(STRINGS games.txt lines REGEX "^[a-z]")
foreach(line IN LISTS lines)
  string(REGEX MATCH "^[^ ]+" name "${line}")
  zoo_library(zoo-${name} MODULE ${name} ${name}.c)
  zoo_library(zoo-${name}-healthy MODULE ${name}-healthy ${name}.c)
  target_compile_definitions(zoo-${name}-healthy PRIVATE FAULTY=0)
  set_target_properties(zoo-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(zoo-${name} PRIVATE m)
endforeach()
