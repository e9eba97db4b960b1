add_library(simulation STATIC simulation.cpp)
target_link_libraries(simulation PUBLIC clushible_schedule)

add_executable(simulate_faults faults.cpp)
target_link_libraries(simulate_faults PRIVATE simulation unit_main)
add_test(NAME simulate_faults COMMAND simulate_faults)

add_executable(simulate_site site.cpp)
target_link_libraries(simulate_site PRIVATE simulation)

add_executable(scheduler_pipe scheduler_pipe.cpp)
target_link_libraries(scheduler_pipe PRIVATE clushible_schedule clushible_protocol)
