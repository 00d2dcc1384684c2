#include "job/isolation/network/keyrings.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "support/base/error.h"

namespace heddle::isolation {
namespace {

// add_key, request_key and keyctl have consecutive numbers, but others in a 32-bit program.
static_assert(SYS_keyctl == SYS_add_key + 2);
#if defined(__x86_64__)
constexpr std::uint32_t kAddKeyIn32Bits = 286;
#elif defined(__aarch64__)
constexpr std::uint32_t kAddKeyIn32Bits = 309;
#else
constexpr std::uint32_t kAddKeyIn32Bits = SYS_add_key;
#endif
constexpr std::uint32_t kX32Bit = 0x40000000;

}  // namespace

void deny_keyrings() {
  auto filter = std::to_array<sock_filter>({
      BPF_STMT(BPF_LDX | BPF_IMM, SYS_add_key),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, __AUDIT_ARCH_64BIT, 1, 0),
      BPF_STMT(BPF_LDX | BPF_IMM, kAddKeyIn32Bits),
      // The call is one of the three if its number is at most 2 above that of add_key.
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~kX32Bit),
      BPF_STMT(BPF_ALU | BPF_SUB | BPF_X, 0),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 2, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{filter.size(), filter.data()};
  // Without the flag, older kernels slow a filtered process down, and its benchmarks with it.
  if (::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) !=
      0)
    throw_errno("cannot keep the job from the kernel's keyrings");
}

}  // namespace heddle::isolation
