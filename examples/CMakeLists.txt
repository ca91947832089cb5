cmake_minimum_required(VERSION 3.25)
project(feedmill_examples LANGUAGES CXX)

find_package(feedmill REQUIRED)

add_executable(prepare prepare.cpp)
target_link_libraries(prepare PRIVATE feedmill::feedmill)
