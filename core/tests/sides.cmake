# Compiles sides.c as a game would: once as it stands, and then with each of its mistakes.
# C forbids mixing pointer types, but older compilers only warn of it unless they are told.
set(flags -Werror=incompatible-pointer-types -I${CMAKE_CURRENT_LIST_DIR}/../include)
set(source ${CMAKE_CURRENT_LIST_DIR}/sides.c)
file(STRINGS ${source} mistakes REGEX "MISTAKE == ")
list(LENGTH mistakes count)
foreach(mistake RANGE ${count})
  execute_process(COMMAND ${COMPILER} ${flags} -fsyntax-only -DMISTAKE=${mistake} ${source}
                  RESULT_VARIABLE failed ERROR_VARIABLE errors)
  if(mistake EQUAL 0 AND failed)
    message(FATAL_ERROR "${source} doesn't compile as it stands:\n${errors}")
  elseif(mistake GREATER 0 AND NOT failed)
    message(SEND_ERROR "mistake ${mistake} of ${source} compiles:\n${errors}")
  endif()
endforeach()
