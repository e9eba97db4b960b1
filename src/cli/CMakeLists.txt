clushible_module(cli clushible_rollout)
target_compile_definitions(clushible_cli PRIVATE CLUSHIBLE_VERSION="${PROJECT_VERSION}")

add_executable(clushible main.cpp)
target_link_libraries(clushible PRIVATE clushible_cli)
set_target_properties(clushible PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
