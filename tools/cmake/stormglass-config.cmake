# What find_package(stormglass) reads once it is installed.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)

# A program that links the library opens the SMPI engine by name.
get_filename_component(stormglass_MODULE_DIR ${CMAKE_CURRENT_LIST_DIR}/../../stormglass ABSOLUTE)
set_target_properties(stormglass::stormglass PROPERTIES INTERFACE_LINK_OPTIONS "-Wl,-rpath,${stormglass_MODULE_DIR}")
