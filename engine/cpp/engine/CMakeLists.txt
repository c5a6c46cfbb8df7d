generate(tables tables.cpp)
generate(identity identity.cpp ${SOURCES} "${PROJECT_SOURCE_DIR}/../../pyproject.toml")

file(GLOB ENGINE CONFIGURE_DEPENDS *.cpp)
add_library(rocke_core STATIC ${ENGINE} tables.cpp identity.cpp)
target_link_libraries(rocke_core PRIVATE "$<BUILD_INTERFACE:rocke_options>")
target_precompile_headers(rocke_core PRIVATE <algorithm> <charconv> <deque> <functional> <memory> <string> <unordered_map> <vector>)
