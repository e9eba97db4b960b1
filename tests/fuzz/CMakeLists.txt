# With CLUSHIBLE_FUZZ these are libFuzzer programs (docs/internals/testing.md); else they are only
# compiled, so that they keep up with the code.
option(CLUSHIBLE_FUZZ "Link the fuzz targets with libFuzzer; needs clang" OFF)

foreach(module nodeset groups journal protocol)
  if(CLUSHIBLE_FUZZ)
    add_executable(fuzz_${module} ${module}.cpp)
    target_link_options(fuzz_${module} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${module} OBJECT ${module}.cpp)
  endif()
  target_include_directories(fuzz_${module} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${module} PRIVATE clushible_${module})
endforeach()
target_link_libraries(fuzz_journal PRIVATE clushible_progress clushible_report)
target_link_libraries(fuzz_protocol PRIVATE clushible_schedule)
