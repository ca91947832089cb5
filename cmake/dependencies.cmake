# Defines feedmill_dependencies, or stops with the command that installs what is missing.

file(STRINGS ${PROJECT_SOURCE_DIR}/debian-packages.txt debian_packages)
list(JOIN debian_packages " " debian_packages)

function(require name found)
  if(NOT ${found})
    message(FATAL_ERROR "feedmill needs ${name}, with its headers. On Debian or Ubuntu, run:\n"
                        "  sudo apt-get install ${debian_packages}\n")
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)
foreach(package simdjson hwy fmt)
  find_package(${package} CONFIG QUIET)
  require(${package} ${package}_FOUND)
endforeach()
find_package(PkgConfig QUIET)
require(pkg-config PKG_CONFIG_FOUND)
foreach(module libxxhash oniguruma libutf8proc libisal libzstd)
  pkg_check_modules(${module} QUIET IMPORTED_TARGET ${module})
  require(${module} ${module}_FOUND)
endforeach()

if(FEEDMILL_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  # The extension must use the Arrow that pyarrow loads.
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "from importlib.util import find_spec; print(*find_spec('pyarrow').submodule_search_locations)"
    OUTPUT_VARIABLE FEEDMILL_PYARROW_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/feedmill-arrow.cmake)

add_library(feedmill_dependencies INTERFACE)
# Arrow goes last: pyarrow's libraries export other versions of simdjson's and utf8proc's symbols,
# and the first library that has a symbol provides it.
target_link_libraries(
  feedmill_dependencies
  INTERFACE simdjson::simdjson hwy::hwy fmt::fmt PkgConfig::libxxhash PkgConfig::oniguruma
            PkgConfig::libutf8proc PkgConfig::libisal PkgConfig::libzstd Iconv::Iconv Threads::Threads
            feedmill::parquet feedmill::arrow_compute feedmill::arrow)
# Highway leaves out its newest AVX-512 target unless it is asked for.
target_compile_definitions(feedmill_dependencies INTERFACE HWY_WANT_AVX3_DL)

include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::libxxhash)
check_cxx_symbol_exists(XXH3_128bits_dispatch xxh_x86dispatch.h FEEDMILL_XXHASH_DISPATCH)
unset(CMAKE_REQUIRED_LIBRARIES)
if(FEEDMILL_XXHASH_DISPATCH)
  target_compile_definitions(feedmill_dependencies INTERFACE FEEDMILL_XXHASH_DISPATCH)
endif()
