add_executable(record-nvml EXCLUDE_FROM_ALL record_nvml.cpp)
target_link_libraries(record-nvml PRIVATE heddle_gpu_devices)
target_link_options(record-nvml PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections,--as-needed)
