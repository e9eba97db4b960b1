# clushible_module(NAME LIBRARY...) builds src/NAME/*.cpp as the library clushible_NAME.
function(clushible_module name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(clushible_${name} STATIC ${sources})
  target_include_directories(clushible_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(clushible_${name} PUBLIC fmt::fmt ${ARGN})
  set_property(GLOBAL APPEND PROPERTY CLUSHIBLE_MODULES ${name})
endfunction()

# clushible_embed(NAME SYMBOL FILE) gives module NAME the function `std::string_view SYMBOL()`,
# in the module's namespace, which returns the bytes of FILE.
function(clushible_embed name symbol file)
  cmake_path(ABSOLUTE_PATH file)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.cpp)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DMODULE=${name} -DSYMBOL=${symbol} -DINPUT=${file}
            -DOUTPUT=${output} -P ${PROJECT_SOURCE_DIR}/src/embed.cmake
    DEPENDS ${file} ${PROJECT_SOURCE_DIR}/src/embed.cmake
    VERBATIM)
  target_sources(clushible_${name} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

file(GLOB modules CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
