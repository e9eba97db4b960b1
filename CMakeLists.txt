cmake_minimum_required(VERSION 3.20)
project(
  clushible
  VERSION 0.2.0
  DESCRIPTION "Run an Ansible playbook on thousands of nodes through runner nodes"
  LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# A module as one translation unit builds several times faster from nothing.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

option(CLUSHIBLE_TESTS "Build the unit tests and the benchmarks' programs" OFF)
option(CLUSHIBLE_WERROR "Treat warnings as errors" OFF)
option(CLUSHIBLE_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(CLUSHIBLE_SELF_CONTAINED "Link all but the C library into the binary" OFF)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CLUSHIBLE_WERROR)
  add_compile_options(-Werror)
endif()
if(CLUSHIBLE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

include(src/libraries.cmake)
add_subdirectory(src)
include(src/package.cmake)
if(CLUSHIBLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
