find_package(doctest REQUIRED)

add_library(unit_main STATIC unit/main.cpp)
target_link_libraries(unit_main PUBLIC doctest::doctest)
target_include_directories(unit_main PUBLIC unit)
target_compile_definitions(unit_main PUBLIC CLUSHIBLE_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

# tests/unit/NAME/*.cpp becomes the program unit_NAME.
get_property(modules GLOBAL PROPERTY CLUSHIBLE_MODULES)
foreach(module IN LISTS modules)
  file(GLOB sources CONFIGURE_DEPENDS unit/${module}/*.cpp)
  if(sources)
    add_executable(unit_${module} ${sources})
    target_link_libraries(unit_${module} PRIVATE unit_main clushible_${module} clushible_sys
                                                 clushible_state)
    target_include_directories(unit_${module} PRIVATE ${PROJECT_SOURCE_DIR}/src/${module})
    # Optimising assertion macros takes longer than running them.
    target_compile_options(unit_${module} PRIVATE -O0)
    add_test(NAME unit_${module} COMMAND unit_${module})
  endif()
endforeach()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
