find_package(GTest CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(feedmill_tests ${sources})
target_link_libraries(feedmill_tests PRIVATE feedmill_objects GTest::gtest_main)
target_compile_options(feedmill_tests PRIVATE ${FEEDMILL_WARNINGS})
