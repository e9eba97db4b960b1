# Finds the libraries. Modules name the same targets whether or not the build is self-contained.
find_package(Boost 1.78 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

if(NOT CLUSHIBLE_SELF_CONTAINED)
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

clushible_archives(OpenSSL::Crypto crypto)
clushible_archives(PkgConfig::libssh2 ssh2 crypto z)
clushible_archives(yaml-cpp yaml-cpp)
# Debian has no archives of these two, but their headers hold all of them.
clushible_archives(tomlplusplus::tomlplusplus)
clushible_archives(fmt::fmt)
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

# glibc stays shared, so that users and hosts are still found through the site's name services. So
# does libgcc, whose archive needs glibc 2.35.
add_library(old_glibc OBJECT ${CMAKE_CURRENT_LIST_DIR}/old_glibc.cpp)
link_libraries($<TARGET_OBJECTS:old_glibc>)
add_link_options(-static-libstdc++ LINKER:--wrap=arc4random)
