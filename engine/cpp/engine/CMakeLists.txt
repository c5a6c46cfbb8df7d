generate(tables tables.cpp)
generate(identity identity.cpp ${SOURCES} "${PROJECT_SOURCE_DIR}/../../pyproject.toml")

file(GLOB ENGINE CONFIGURE_DEPENDS *.cpp)
add_library(rocke_core STATIC ${ENGINE} tables.cpp identity.cpp)
target_link_libraries(rocke_core PRIVATE "$<BUILD_INTERFACE:rocke_options>")
# These change when the code does not.
set_source_files_properties(tables.cpp identity.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
