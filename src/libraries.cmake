# Finds the libraries. Modules name the same targets whether or not the build is self-contained.
find_package(Threads REQUIRED)

if(NOT CLUSHIBLE_SELF_CONTAINED)
  find_package(absl REQUIRED)
  find_package(Boost 1.78 REQUIRED)
  find_path(DTL_HEADERS dtl/dtl.hpp REQUIRED)
  include_directories(SYSTEM ${DTL_HEADERS})
  find_package(nlohmann_json REQUIRED)
  find_package(PkgConfig REQUIRED)
  find_package(fmt REQUIRED)
  # Clang names some templates differently from the g++ that built libfmt.
  add_compile_definitions($<$<CXX_COMPILER_ID:Clang>:FMT_HEADER_ONLY>)
  find_package(OpenSSL REQUIRED COMPONENTS Crypto)
  find_package(tomlplusplus REQUIRED)
  find_package(yaml-cpp REQUIRED)
  pkg_check_modules(libssh2 REQUIRED IMPORTED_TARGET libssh2)
  return()
endif()

# clushible_archives(TARGET NAME...) makes TARGET stand for libNAME.a and the rest, in that order.
function(clushible_archives target)
  add_library(${target} INTERFACE IMPORTED)
  foreach(name IN LISTS ARGN)
    find_library(${name}_ARCHIVE lib${name}.a REQUIRED)
    target_link_libraries(${target} INTERFACE ${${name}_ARCHIVE})
  endforeach()
endfunction()

# The packages' own CMake files would name shared libraries, and /usr/include with its C library.
find_path(LIBRARY_HEADERS boost/version.hpp REQUIRED)
include_directories(SYSTEM ${LIBRARY_HEADERS})

clushible_archives(absl::time absl_time absl_time_zone absl_strings absl_int128)
clushible_archives(OpenSSL::Crypto crypto)
clushible_archives(PkgConfig::libssh2 ssh2 crypto z)
clushible_archives(yaml-cpp yaml-cpp)
# These are used as headers only.
clushible_archives(Boost::boost)
clushible_archives(nlohmann_json::nlohmann_json)
clushible_archives(tomlplusplus::tomlplusplus)
clushible_archives(fmt::fmt)
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

# glibc stays shared, so that users and hosts are still found through the site's name services.
# Before 2.34 its threads and dlopen are libraries of their own.
set(CMAKE_CXX_STANDARD_LIBRARIES "-pthread -ldl")
add_link_options(-static-libstdc++ -static-libgcc)
