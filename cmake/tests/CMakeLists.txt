foreach(name installed fetched deb tutorial)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES LABELS once TIMEOUT 600)
endforeach()

# The user's sources are held to the same warnings as all other code.
add_library(install-user OBJECT user/counter.c user/host.c user/tools.c)
target_link_libraries(install-user PRIVATE retick::udp retick::netsim)
retick_strict(install-user)
