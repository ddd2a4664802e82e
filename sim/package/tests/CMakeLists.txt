foreach(name installed fetched deb tutorial)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES LABELS once COST 20 TIMEOUT 600)
endforeach()
set_property(TEST fetched deb APPEND PROPERTY LABELS long)

# The user's sources are held to the same warnings as all other code.
add_library(install-user OBJECT user/counter.c user/host.c user/tools.c)
target_link_libraries(install-user PRIVATE retick::udp retick::netsim)
retick_strict(install-user)

set(released ${CMAKE_CURRENT_SOURCE_DIR}/released)
file(GLOB releases RELATIVE ${released} CONFIGURE_DEPENDS ${released}/[0-9]*)
foreach(release IN LISTS releases)
  add_test(NAME released-${release}
    COMMAND ${released}/kept.sh ${PROJECT_SOURCE_DIR} $<TARGET_FILE:retick> ${released}/${release})
  set_tests_properties(released-${release} PROPERTIES LABELS once)
  # The test builds them its own way. This tells editors and linters how.
  file(GLOB games ${released}/${release}/*.c)
  add_library(released-${release} OBJECT EXCLUDE_FROM_ALL ${games})
  target_link_libraries(released-${release} PRIVATE retick::core)
  target_compile_definitions(released-${release} PRIVATE FAULTY=1)
endforeach()
