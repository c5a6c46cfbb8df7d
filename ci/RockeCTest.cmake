# rocke_install_ctest([PROVIDER <name>] [PROJECT_DIR <folder>] [PYTHON <interpreter>] [COMPONENT <component>]
#                     [LANES <lane>...] [INCLUDE <path>...])
#
# Installs the tree that `rocke ctest` writes for the pytest project in PROJECT_DIR (default: the current source folder).
#
#   standalone   <datadir>/<project>/tests
#   PROVIDER     <bindir>/<name>/rocke, entered from the provider's own <bindir>/<name>/CTestTestfile.cmake.
#                Call this function after the rule that installs that file, if there is one.
#
# PYTHON (default: the one that FindPython3 finds) must have pytest-rocke. It only writes the tree, which does not name it.

include_guard(GLOBAL)
cmake_policy(VERSION 3.20...3.31)

function(rocke_install_ctest)
  cmake_parse_arguments(PARSE_ARGV 0 given "" "PROVIDER;PROJECT_DIR;PYTHON;COMPONENT" "LANES;INCLUDE")
  if(DEFINED given_UNPARSED_ARGUMENTS OR DEFINED given_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "rocke_install_ctest: unknown, or without a value: ${given_UNPARSED_ARGUMENTS} ${given_KEYWORDS_MISSING_VALUES}")
  endif()
  if(NOT DEFINED given_PYTHON)
    find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
    set(given_PYTHON "${Python3_EXECUTABLE}")
  endif()
  set(component "")
  if(DEFINED given_COMPONENT)
    set(component COMPONENT "${given_COMPONENT}")
  endif()
  cmake_path(APPEND CMAKE_CURRENT_SOURCE_DIR "${given_PROJECT_DIR}" OUTPUT_VARIABLE project)

  # GNUInstallDirs' defaults. That module warns in a project with no compiled language, so it is left to the caller.
  if(NOT CMAKE_INSTALL_BINDIR)
    set(CMAKE_INSTALL_BINDIR bin)
  endif()
  if(NOT CMAKE_INSTALL_DATADIR)
    set(CMAKE_INSTALL_DATADIR share)
  endif()
  if(DEFINED given_PROVIDER)
    set(provider "${CMAKE_INSTALL_BINDIR}/${given_PROVIDER}")
    set(destination "${provider}/rocke")
  else()
    set(destination "${CMAKE_INSTALL_DATADIR}/${PROJECT_NAME}/tests")
  endif()
  if(IS_ABSOLUTE "${destination}")
    message(FATAL_ERROR "rocke_install_ctest: ${destination} is absolute, so the tree could not move with the prefix")
  endif()

  # The tree is written when installing, so that it is never older than the tests and goldens.
  set(tree "${CMAKE_CURRENT_BINARY_DIR}/rocke-ctest")
  set(options "")
  foreach(lane IN LISTS given_LANES)
    string(APPEND options " [==[--lane=${lane}]==]")
  endforeach()
  foreach(path IN LISTS given_INCLUDE)
    string(APPEND options " [==[--include=${path}]==]")
  endforeach()
  install(CODE "
    execute_process(COMMAND [==[${given_PYTHON}]==] -m pytest_rocke.cli ctest [==[${tree}]==]${options}
                    WORKING_DIRECTORY [==[${project}]==] COMMAND_ERROR_IS_FATAL ANY)" ${component})
  install(DIRECTORY "${tree}/" DESTINATION "${destination}" USE_SOURCE_PERMISSIONS ${component})

  if(DEFINED given_PROVIDER)
    install(CODE "set(rocke_provider [==[${provider}]==])" ${component})
    install(CODE [[
      set(rocke_entries "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/${rocke_provider}/CTestTestfile.cmake")
      file(TOUCH "${rocke_entries}")
      file(STRINGS "${rocke_entries}" rocke_entered REGEX "^subdirs\\(\"?rocke\"?\\)")
      if(NOT rocke_entered)
        file(APPEND "${rocke_entries}" "\nsubdirs(rocke)\n")
      endif()]] ${component})
  endif()
endfunction()
