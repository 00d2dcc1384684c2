#pragma once

#include <array>

#include "device/device.h"

struct NamedMemory {
  const char* name;
  device::Memory memory;
};

inline constexpr std::array<NamedMemory, 3> kMemories = {{{"host", device::Memory::host},
                                                          {"pinned", device::Memory::pinned},
                                                          {"device", device::Memory::device}}};
