set(ROCKE_SEEDS "" CACHE PATH "A folder of more serialized IR for the mutation test to start from")

foreach(NAME handles memory mutations)
  add_executable(${NAME} ${NAME}.cpp)
  target_link_libraries(${NAME} PRIVATE rocke_options rocke_core)
endforeach()
add_test(NAME handles COMMAND handles)
add_test(NAME memory COMMAND memory)
add_test(NAME mutations COMMAND mutations "${CMAKE_CURRENT_SOURCE_DIR}/seeds" ${ROCKE_SEEDS})

set(PREFIX "${CMAKE_CURRENT_BINARY_DIR}/an installation")
list(JOIN SANITIZERS " " FLAGS)
add_test(NAME install COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${PREFIX}")
add_test(
  NAME example
  COMMAND "${CMAKE_CTEST_COMMAND}" --build-and-test "${CMAKE_CURRENT_SOURCE_DIR}/example" example
          --build-generator "${CMAKE_GENERATOR}" --build-makeprogram "${CMAKE_MAKE_PROGRAM}"
          --build-options "-DCMAKE_PREFIX_PATH=${PREFIX}" "-DCMAKE_C_FLAGS=${FLAGS} -Wall -Wextra -Wpedantic -Werror"
                          -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON
          --test-command double)
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(example PROPERTIES FIXTURES_REQUIRED installed)
