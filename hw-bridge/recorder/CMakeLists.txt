cmake_minimum_required(VERSION 3.15)
project(ctf_recorder LANGUAGES NONE)

# The source is compiled as part of the program that links this, with that program's flags and
# its FreeRTOSConfig.h or ctf_config.h.
add_library(ctf_recorder INTERFACE)
target_sources(ctf_recorder INTERFACE ${CMAKE_CURRENT_LIST_DIR}/ctf_recorder.c)
target_include_directories(ctf_recorder INTERFACE ${CMAKE_CURRENT_LIST_DIR})

# The kernel's own CMake project reads its configuration through this target.
if(TARGET freertos_config)
    target_include_directories(freertos_config INTERFACE ${CMAKE_CURRENT_LIST_DIR})
endif()
