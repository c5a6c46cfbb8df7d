cmake_minimum_required(VERSION 3.21)
project(vectors LANGUAGES CXX HIP)

find_package(hip REQUIRED)

add_library(vectors SHARED sum.hip)

add_executable(test_sum test_sum.cpp)
target_link_libraries(test_sum PRIVATE vectors hip::host)

enable_testing()
add_test(NAME sum COMMAND test_sum)
