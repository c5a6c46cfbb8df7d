file(GLOB EMULATOR CONFIGURE_DEPENDS *.cpp)
add_library(rocke_emulator STATIC ${EMULATOR})
target_link_libraries(rocke_emulator PRIVATE rocke_options)
if(NOT MSVC)
  # Neither errno nor floating-point traps are looked at, and keeping them stops loops from vectorizing.
  target_compile_options(rocke_emulator PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=off)
  # Only a product of two f64 is inexact in a double, so fusing changes no other matrix result from host to host.
  set_source_files_properties(matrix.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
endif()
