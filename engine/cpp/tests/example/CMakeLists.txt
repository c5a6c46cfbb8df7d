cmake_minimum_required(VERSION 3.24)
project(double LANGUAGES C)

set(CMAKE_C_STANDARD 99)
find_package(rocke 0.1 CONFIG REQUIRED)
add_executable(double double.c)
target_link_libraries(double PRIVATE rocke::core)
