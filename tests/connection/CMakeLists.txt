add_executable(relay relay.cpp)
target_link_libraries(relay PRIVATE clushible_connection nlohmann_json::nlohmann_json)
target_compile_options(relay PRIVATE -O0)
