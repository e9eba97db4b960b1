# The commands may use every other module.
file(GLOB others CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ../*/CMakeLists.txt)
list(FILTER others EXCLUDE REGEX "^cli/")
list(TRANSFORM others REPLACE "(.*)/CMakeLists.txt" "clushible_\\1")
clushible_module(cli ${others})
target_compile_definitions(clushible_cli PRIVATE CLUSHIBLE_VERSION="${PROJECT_VERSION}")

add_executable(clushible main.cpp)
target_link_libraries(clushible PRIVATE clushible_cli)
set_target_properties(clushible PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
