cmake_minimum_required(VERSION 3.24)
file(STRINGS ../../pyproject.toml VERSION REGEX "^version = ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)*" VERSION "${VERSION}")
project(rocke VERSION ${VERSION} LANGUAGES CXX)

option(ROCKE_TESTS "Build the engine's tests, and all of it with AddressSanitizer and UBSan")
# Most of a small file's time goes to the standard library's templates, which the files of a batch share.
# The price is that a name in an unnamed namespace must be unique in its library.
option(CMAKE_UNITY_BUILD "Compile the sources in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# pip builds the extension. CMake on its own builds the C library, for which Python only writes out the tables.
if(SKBUILD)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(nanobind CONFIG REQUIRED)
else()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
endif()

if(ROCKE_TESTS)
  set(SANITIZERS -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${SANITIZERS} -Og -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(${SANITIZERS})
endif()

# Ours only: nanobind's own sources keep their own flags.
add_library(rocke_options INTERFACE)
target_include_directories(rocke_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(rocke_options INTERFACE "$<IF:$<CXX_COMPILER_ID:MSVC>,/W4,-Wall;-Wextra;-Wpedantic>")

file(GLOB_RECURSE TABLES CONFIGURE_DEPENDS ../rocke/data/*.py)
file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS *.c *.cpp *.hpp *.h *.py CMakeLists.txt)

# -S, or an editable install of another checkout would supply the tables.
function(generate KIND OUTPUT)
  add_custom_command(
    OUTPUT ${OUTPUT}
    COMMAND Python::Interpreter -B -S "${PROJECT_SOURCE_DIR}/generate.py" ${KIND} ${OUTPUT}
    DEPENDS ${TABLES} "${PROJECT_SOURCE_DIR}/generate.py" "${PROJECT_SOURCE_DIR}/c_api/wrappers.py" ${ARGN}
    VERBATIM)
endfunction()

add_subdirectory(engine)
add_subdirectory(c_api)
if(ROCKE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(NOT SKBUILD)
  return()
endif()

add_subdirectory(emulator)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(preload)
  add_subdirectory(hip_host)
endif()

file(GLOB BINDING CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(rocke_engine NB_SUPPRESS_WARNINGS ${BINDING})
target_link_libraries(rocke_engine PRIVATE rocke_options "$<LINK_LIBRARY:WHOLE_ARCHIVE,rocke_core>" rocke_emulator)
install(TARGETS rocke_engine LIBRARY DESTINATION .)
