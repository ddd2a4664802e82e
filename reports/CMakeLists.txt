pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.37)
pkg_check_modules(LIBXML REQUIRED IMPORTED_TARGET libxml-2.0)

include(embed_sql.cmake)
embed_sql(${CMAKE_CURRENT_BINARY_DIR})

add_library(retick-reports STATIC
  database.c junit.c markdown.c merge.c records.c store.c store_read.c text.c
  ${CMAKE_CURRENT_BINARY_DIR}/sql.c)
target_compile_definitions(retick-reports PRIVATE _GNU_SOURCE)
target_include_directories(retick-reports PUBLIC include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(retick-reports PRIVATE PkgConfig::SQLITE PkgConfig::LIBXML)
retick_strict(retick-reports)

retick_add_tests(reports
  SOURCES tests/fixture.c tests/junit_test.c tests/store_test.c tests/text_test.c
    tests/markdown_test.c tests/views_test.c
  LIBRARIES retick-reports PkgConfig::SQLITE PkgConfig::LIBXML)
if(RETICK_TESTS)
  target_compile_definitions(reports-tests PRIVATE _GNU_SOURCE)
endif()

add_subdirectory(html)
