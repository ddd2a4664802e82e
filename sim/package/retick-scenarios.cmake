# CTest runs this as it starts: it asks the program for the scenarios, and adds a test for each.
cmake_policy(VERSION 3.25)

# Splits the list once, since string(JSON) would parse all of it again for each member. Control
# characters, which JSON never holds, stand in for the three that mean something in a CMake list.
function(_retick_for_each_object json callback)
  string(ASCII 1 open)
  string(ASCII 2 close)
  string(ASCII 3 semicolon)
  string(REPLACE "[" "${open}" json "${json}")
  string(REPLACE "]" "${close}" json "${json}")
  string(REPLACE ";" "${semicolon}" json "${json}")
  string(REGEX MATCHALL [[{([^"{}]+|"[^"\]*(\\.[^"\]*)*")*}]] objects "${json}")
  foreach(object IN LISTS objects)
    string(REPLACE "${open}" "[" object "${object}")
    string(REPLACE "${close}" "]" object "${object}")
    string(REPLACE "${semicolon}" ";" object "${object}")
    cmake_language(CALL ${callback} "${object}")
  endforeach()
endfunction()

# Takes the rest from _retick_register_scenarios.
function(_retick_register_scenario scenario)
  string(JSON name GET "${scenario}" name)
  string(JSON file GET "${scenario}" file)
  string(JSON tag_count LENGTH "${scenario}" tags)
  while(tag_count GREATER 0)
    math(EXPR tag_count "${tag_count} - 1")
    string(JSON tag GET "${scenario}" tags ${tag_count})
    list(APPEND labels "${tag}")
  endwhile()
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${source_folder}" OUTPUT_VARIABLE stem)
  cmake_path(REMOVE_EXTENSION stem LAST_ONLY)
  set(test "${prefix}${stem}/${name}")
  add_test("${test}" "${program}" run "${file}" "--scenario=${name}" ${options})
  set_tests_properties("${test}" PROPERTIES LABELS "${labels}"
    WORKING_DIRECTORY "${working_directory}"
    ENVIRONMENT_MODIFICATION "RETICK_GAME_PATH=path_list_prepend:${game_folder}")
endfunction()

function(_retick_register_scenarios program selection options source_folder prefix labels
         working_directory game_folder)
  execute_process(COMMAND "${program}" list --json ${selection}
    RESULT_VARIABLE status OUTPUT_VARIABLE json ERROR_QUIET)
  if(status EQUAL 0)
    _retick_for_each_object("${json}" _retick_register_scenario)
  else()
    # This test fails with the reason, and the project's other tests still run.
    add_test("${prefix}list the scenarios" "${program}" list ${selection})
    set_tests_properties("${prefix}list the scenarios" PROPERTIES LABELS "${labels}")
  endif()
endfunction()
