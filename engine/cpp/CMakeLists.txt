cmake_minimum_required(VERSION 3.24)
project(rocke LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# Ours only: nanobind's own sources keep their own flags.
add_library(rocke_options INTERFACE)
target_include_directories(rocke_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(rocke_options INTERFACE "$<IF:$<CXX_COMPILER_ID:MSVC>,/W4,-Wall;-Wextra;-Wpedantic>")

file(GLOB_RECURSE TABLES CONFIGURE_DEPENDS ../rocke/data/*.py)
file(GLOB_RECURSE SOURCES CONFIGURE_DEPENDS *.cpp *.hpp *.h *.py CMakeLists.txt)

# -S, or an editable install of another checkout would supply the tables.
add_custom_command(
  OUTPUT fingerprint.cpp
  COMMAND Python::Interpreter -B -S "${PROJECT_SOURCE_DIR}/generate.py" fingerprint fingerprint.cpp
  DEPENDS ${TABLES} ${SOURCES}
  VERBATIM)

add_subdirectory(engine)
add_subdirectory(emulator)

file(GLOB BINDING CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(rocke_engine NB_SUPPRESS_WARNINGS ${BINDING} fingerprint.cpp)
target_link_libraries(rocke_engine PRIVATE rocke_options rocke_core rocke_emulator)
install(TARGETS rocke_engine LIBRARY DESTINATION .)
