cmake_minimum_required(VERSION 4.4)
project(own_model LANGUAGES CXX)

find_package(hopgrad REQUIRED)
add_executable(own_model main.cpp)
target_link_libraries(own_model PRIVATE hopgrad::hopgrad)
