# Renders results as JSON and HTML, for the command line and for Python.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hopgrad-report STATIC ${sources})
compile_by_directory(hopgrad-report)
target_compile_options(hopgrad-report PRIVATE ${front_end_optimisation})
target_link_libraries(hopgrad-report PUBLIC fmt::fmt nlohmann_json::nlohmann_json PRIVATE $<COMPILE_ONLY:hopgrad-core>)

foreach(asset page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
  file(READ ${asset} text)
  file(CONFIGURE OUTPUT assets/${asset}.inc CONTENT "R\"asset(@text@)asset\"" @ONLY)
endforeach()
target_include_directories(hopgrad-report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets)
