# The shared library and its CMake package, for C++ users.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(feedmill SHARED $<TARGET_OBJECTS:feedmill_objects>)
target_link_libraries(feedmill PRIVATE $<BUILD_INTERFACE:feedmill_dependencies> PUBLIC feedmill::arrow)
target_include_directories(feedmill PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(feedmill PUBLIC cxx_std_20)
set_target_properties(
  feedmill PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                      INSTALL_RPATH "${FEEDMILL_PYARROW_DIR}" INSTALL_RPATH_USE_LINK_PATH ON)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/feedmill)
configure_file(cmake/feedmill-config.cmake.in feedmill-config.cmake @ONLY)
write_basic_package_version_file(feedmill-config-version.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS feedmill EXPORT feedmill-targets)
install(DIRECTORY include/feedmill TYPE INCLUDE)
install(EXPORT feedmill-targets NAMESPACE feedmill:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/feedmill-config.cmake
              ${PROJECT_BINARY_DIR}/feedmill-config-version.cmake cmake/feedmill-arrow.cmake
        DESTINATION ${package_dir})
