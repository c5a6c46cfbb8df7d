generate(contract contract.hpp "${CMAKE_CURRENT_SOURCE_DIR}/contract.py")

file(GLOB_RECURSE EMULATOR CONFIGURE_DEPENDS *.cpp)
add_library(rocke_emulator STATIC ${EMULATOR} contract.hpp)
target_include_directories(rocke_emulator PUBLIC "${PROJECT_BINARY_DIR}")
target_link_libraries(rocke_emulator PRIVATE rocke_options)
if(NOT MSVC)
  # Neither errno nor floating-point traps are looked at, and keeping them stops loops from vectorizing.
  target_compile_options(rocke_emulator PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=off)
  # Only a product of two f64 is inexact in a double, so fusing changes no other matrix result from host to host.
  set_source_files_properties(operations/matrix.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
endif()
