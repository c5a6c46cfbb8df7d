# Our libamdhip64. `rocke run` preloads it into every process, so it needs nothing but the C library.
set(HIP_HEADERS "${PROJECT_SOURCE_DIR}/../rocke/toolchain/include")
add_custom_command(
  OUTPUT entry_points.cpp versions.map
  COMMAND Python::Interpreter -B -S "${CMAKE_CURRENT_SOURCE_DIR}/entry_points.py" "${HIP_HEADERS}"
  DEPENDS entry_points.py symbols.txt "${HIP_HEADERS}/hip/detail/host_functions.h" "${HIP_HEADERS}/hip/detail/host_types.h"
  VERBATIM)

add_library(rocke_hip_host OBJECT connection.cpp local.cpp entry_points.cpp)
target_include_directories(rocke_hip_host PRIVATE "${HIP_HEADERS}")
target_compile_definitions(rocke_hip_host PRIVATE __ROCKE_RUNTIME__)
target_compile_options(rocke_hip_host PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(rocke_hip_host PRIVATE rocke_options)

# A program asks for the library by the major version of the ROCm that built it.
foreach(MAJOR 6 7)
  add_library(rocke_hip_${MAJOR} SHARED $<TARGET_OBJECTS:rocke_hip_host>)
  set_target_properties(rocke_hip_${MAJOR} PROPERTIES OUTPUT_NAME amdhip64 SUFFIX .so.${MAJOR} LINKER_LANGUAGE CXX)
  target_link_options(rocke_hip_${MAJOR} PRIVATE -pthread LINKER:--as-needed
                      "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map")
  install(TARGETS rocke_hip_${MAJOR} LIBRARY DESTINATION rocke_hip)
endforeach()
