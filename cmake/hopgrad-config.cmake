# find_package(hopgrad) defines the target hopgrad::hopgrad.
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
if(NOT RANDOM123_INCLUDE_DIR)
  set(hopgrad_FOUND FALSE)
  set(hopgrad_NOT_FOUND_MESSAGE "hopgrad's headers require the Random123 headers (Debian: librandom123-dev)")
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/hopgrad-targets.cmake)
set_property(TARGET hopgrad::hopgrad APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${RANDOM123_INCLUDE_DIR})
