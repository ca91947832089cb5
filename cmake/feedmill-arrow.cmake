# Defines feedmill::arrow and feedmill::parquet: from the pyarrow package in FEEDMILL_PYARROW_DIR,
# which has headers and libraries but no CMake files, or else from an installed Arrow.

if(TARGET feedmill::arrow)
  return()
endif()
add_library(feedmill::arrow INTERFACE IMPORTED)
add_library(feedmill::parquet INTERFACE IMPORTED)

if(FEEDMILL_PYARROW_DIR)
  foreach(library arrow parquet)
    file(GLOB library_file "${FEEDMILL_PYARROW_DIR}/lib${library}.so.*")
    if(NOT library_file)
      message(FATAL_ERROR "There is no lib${library} in ${FEEDMILL_PYARROW_DIR}.")
    endif()
    target_link_libraries(feedmill::${library} INTERFACE ${library_file})
  endforeach()
  target_include_directories(feedmill::arrow INTERFACE "${FEEDMILL_PYARROW_DIR}/include")
else()
  find_package(Arrow CONFIG QUIET)
  find_package(Parquet CONFIG QUIET)
  if(NOT Arrow_FOUND OR NOT Parquet_FOUND)
    message(FATAL_ERROR "feedmill needs Arrow C++ with Parquet. Install it, or run\n"
                        "  pip install pyarrow\nand set FEEDMILL_PYARROW_DIR to that package's folder.")
  endif()
  target_link_libraries(feedmill::arrow INTERFACE Arrow::arrow_shared)
  target_link_libraries(feedmill::parquet INTERFACE Parquet::parquet_shared)
endif()
