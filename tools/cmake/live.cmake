# The module behind `stormglass mpirun`. It defines MPI calls, so it cannot be part of the replay engine's module.
# A program asks for it by the name in sim/live_program.hpp.
file(GLOB live_sources CONFIGURE_DEPENDS sim/smpi/live/*.cpp)
add_library(stormglass_live MODULE ${live_sources} sim/smpi/zone.cpp)
stormglass_compile_by_folder(stormglass_live)
target_link_libraries(stormglass_live PRIVATE stormglass_sim PkgConfig::simgrid)
target_link_options(stormglass_live PRIVATE LINKER:-soname,libsg_live.so LINKER:-z,defs)
add_dependencies(stormglass stormglass_live)
list(APPEND modules stormglass_live)
