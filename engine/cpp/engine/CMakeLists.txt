add_custom_command(
  OUTPUT tables.cpp
  COMMAND Python::Interpreter -B -S "${PROJECT_SOURCE_DIR}/generate.py" tables tables.cpp
  DEPENDS ${TABLES} "${PROJECT_SOURCE_DIR}/generate.py"
  VERBATIM)

file(GLOB ENGINE CONFIGURE_DEPENDS *.cpp)
add_library(rocke_core STATIC ${ENGINE} tables.cpp)
target_link_libraries(rocke_core PRIVATE rocke_options)
target_precompile_headers(rocke_core PRIVATE <algorithm> <charconv> <deque> <functional> <memory> <string> <unordered_map> <vector>)
