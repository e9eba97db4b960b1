# The reference parts of the man pages come from the option table. After changing the table, build
# the target `manuals` to write them again.
add_executable(write_manuals write_manuals.cpp)
target_link_libraries(write_manuals PRIVATE clushible_cli)
add_test(NAME manuals COMMAND write_manuals --check ${PROJECT_SOURCE_DIR}/man)
add_custom_target(manuals COMMAND write_manuals --write ${PROJECT_SOURCE_DIR}/man)
