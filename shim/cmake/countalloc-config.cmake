# find_package(countalloc) gives:
#
#   countalloc::countalloc   link to this for countalloc.h
#   countalloc::allocdiff    the tool
#   countalloc_PRELOAD       the path of libcountalloc.so, which is preloaded and never linked
#
#   countalloc_add_test([NAME] <name>
#                       TARGET <target> [ARGS <argument>...] | COMMAND <target or program> [<argument>...]
#                       BUDGET <file>                    relative to the current source folder
#                       [TESTS [<glob>...]]              give each test its own budget: see countalloc-ci(7)
#                       [WORKING_DIRECTORY <folder>]
#                       [ENVIRONMENT <NAME[=VALUE]>...]  the program sees no others: see `allocdiff run`
#                       [RUN_OPTIONS <flag>...]          for `allocdiff run`
#                       [CHECK_OPTIONS <flag>...]        for `allocdiff check`
#                       [NO_STACKS])                     faster, but a failure names no line
#
# That adds a test, labelled countalloc, which fails if the program goes over its budget. Building the target
# countalloc-update creates and tightens every budget, as does COUNTALLOC_UPDATE=1 in ctest's environment.
# With COUNTALLOC_ACCEPT=<glob> too, the limits of the windows that match may rise.
#
#   countalloc_add_git_test([NAME] <name>
#                           BASE <revision>              the merge base with this is compared with the work tree
#                           BUILD <shell command>        builds each tree, starting in the current source folder
#                           COMMAND <program> [<argument>...]  runs there too
#                           [TESTS [<glob>...]]          judge each test
#                           [TEST_FILES <pathspec>...]   the files to hold as the base has them
#                           [OPTIONS <flag>...])         for `allocdiff git`
#
# That adds a test, labelled countalloc-git, which runs `allocdiff git`. It needs no budget.

if(CMAKE_VERSION VERSION_LESS 3.18)
  set(countalloc_FOUND FALSE)
  set(countalloc_NOT_FOUND_MESSAGE "countalloc needs CMake 3.18 or later")
  return()
endif()
cmake_policy(VERSION 3.18...3.25)

# The real path, because the package may have been found through /lib, a link to /usr/lib.
get_filename_component(_countalloc_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_countalloc_prefix "${_countalloc_prefix}/../../.." ABSOLUTE)
set(countalloc_PRELOAD "${_countalloc_prefix}/lib/libcountalloc.so")

if(NOT TARGET countalloc::countalloc)
  add_library(countalloc::countalloc INTERFACE IMPORTED)
  set_target_properties(countalloc::countalloc PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${_countalloc_prefix}/include"
    INTERFACE_LINK_LIBRARIES "${CMAKE_DL_LIBS}")
  add_executable(countalloc::allocdiff IMPORTED)
  set_target_properties(countalloc::allocdiff PROPERTIES IMPORTED_LOCATION "${_countalloc_prefix}/bin/allocdiff")
endif()
unset(_countalloc_prefix)

# Appends each word of a list, with a prefix, to a string of CMake code. Bracket arguments keep the empty words and
# semicolons that a list would lose.
function(_countalloc_append_words code_name prefix list_name)
  set(code "${${code_name}}")
  foreach(word IN LISTS ${list_name})
    string(APPEND code " [==[${prefix}${word}]==]")
  endforeach()
  set(${code_name} "${code}" PARENT_SCOPE)
endfunction()

function(countalloc_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "NO_STACKS" "NAME;TARGET;BUDGET;WORKING_DIRECTORY"
                        "ARGS;COMMAND;TESTS;ENVIRONMENT;RUN_OPTIONS;CHECK_OPTIONS")
  if(NOT DEFINED arg_NAME)
    list(POP_FRONT arg_UNPARSED_ARGUMENTS arg_NAME)
  endif()
  if(NOT "${arg_UNPARSED_ARGUMENTS}" STREQUAL "")
    message(FATAL_ERROR "countalloc_add_test: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_NAME OR NOT DEFINED arg_BUDGET)
    message(FATAL_ERROR "countalloc_add_test: give a NAME and a BUDGET")
  elseif(DEFINED arg_TARGET AND DEFINED arg_COMMAND)
    message(FATAL_ERROR "countalloc_add_test: give a TARGET or a COMMAND, not both")
  elseif(NOT DEFINED arg_TARGET AND NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "countalloc_add_test: give a TARGET or a COMMAND to run")
  endif()

  set(words "")
  set(program "${arg_TARGET}")
  foreach(word IN LISTS arg_COMMAND arg_ARGS)
    if(program STREQUAL "")
      set(program "${word}")
    else()
      string(APPEND words " [==[${word}]==]")
    endif()
  endforeach()
  # Generator expressions, so that the target may be defined after this call, as with add_test.
  if(DEFINED arg_TARGET)
    set(program "$<TARGET_FILE:${program}>")
  elseif(program MATCHES "^[A-Za-z0-9_.:+-]+$")
    set(is_target "$<TARGET_EXISTS:${program}>")
    set(program "$<${is_target}:$<TARGET_FILE:${program}>>$<$<NOT:${is_target}>:${program}>")
  endif()

  set(flags "")
  if(NOT arg_NO_STACKS)
    string(APPEND flags " run:--stacks")
  endif()
  if("TESTS" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    string(APPEND flags " run:--tests")
  endif()
  _countalloc_append_words(flags "run:--tests=" arg_TESTS)
  _countalloc_append_words(flags "run:--env=" arg_ENVIRONMENT)
  _countalloc_append_words(flags "run:" arg_RUN_OPTIONS)
  _countalloc_append_words(flags "check:" arg_CHECK_OPTIONS)

  get_filename_component(budget "${arg_BUDGET}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  get_filename_component(folder "${arg_WORKING_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  string(REPLACE "%" "%25" dump "${arg_NAME}")
  string(REPLACE "/" "%2F" dump "${dump}")
  cmake_language(EVAL CODE "
    add_test(NAME \"\${arg_NAME}\" WORKING_DIRECTORY \"\${folder}\"
             COMMAND bash \"\${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run-test.sh\" $<TARGET_FILE:countalloc::allocdiff>
                     \"\${budget}\" \"\${CMAKE_CURRENT_BINARY_DIR}/\${dump}.dump\" ${flags} -- \"\${program}\" ${words})")
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS countalloc)

  # ctest builds nothing, and a budget must not be taken from a stale program.
  if(NOT TARGET countalloc-update)
    add_custom_target(countalloc-update
      COMMAND "${CMAKE_COMMAND}" --build . --config "$<CONFIG>"
      COMMAND "${CMAKE_COMMAND}" -E env COUNTALLOC_UPDATE=1
              "${CMAKE_CTEST_COMMAND}" -C "$<CONFIG>" -L "^countalloc$" --no-tests=error --output-on-failure
      WORKING_DIRECTORY "${CMAKE_BINARY_DIR}" COMMENT "Updating allocation budgets" USES_TERMINAL VERBATIM)
  endif()
endfunction()

function(countalloc_add_git_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;BASE;BUILD" "COMMAND;TESTS;TEST_FILES;OPTIONS")
  if(NOT DEFINED arg_NAME)
    list(POP_FRONT arg_UNPARSED_ARGUMENTS arg_NAME)
  endif()
  if(NOT "${arg_UNPARSED_ARGUMENTS}" STREQUAL "")
    message(FATAL_ERROR "countalloc_add_git_test: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT DEFINED arg_NAME OR NOT DEFINED arg_BASE OR NOT DEFINED arg_BUILD OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "countalloc_add_git_test: give a NAME, a BASE, a BUILD and a COMMAND")
  endif()
  # The trees that the test builds leave it out. Otherwise a COMMAND of ctest would start it again, without end.
  if(DEFINED ENV{COUNTALLOC_IN_GIT_TEST})
    return()
  endif()

  set(words "")
  if("TESTS" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    string(APPEND words " --tests")
  endif()
  _countalloc_append_words(words "--tests=" arg_TESTS)
  _countalloc_append_words(words "--test-files=" arg_TEST_FILES)
  _countalloc_append_words(words "" arg_OPTIONS)
  string(APPEND words " --")
  _countalloc_append_words(words "" arg_COMMAND)
  cmake_language(EVAL CODE "
    add_test(NAME \"\${arg_NAME}\" WORKING_DIRECTORY \"\${CMAKE_CURRENT_SOURCE_DIR}\"
             COMMAND countalloc::allocdiff git \"\${arg_BASE}\" --build \"\${arg_BUILD}\" ${words})")
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS countalloc-git ENVIRONMENT COUNTALLOC_IN_GIT_TEST=1)
endfunction()
