// A library for LD_PRELOAD that holds a run's coordinator just after it has written a chosen record
// of its journal. $TRAP_AT is that record's number. It then puts its pid in the file $TRAP, and
// goes on once that file has been removed.

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

namespace {

bool is_journal(int fd) {
  std::array<char, 4096> target{};
  const auto link = "/proc/self/fd/" + std::to_string(fd);
  return ::readlink(link.c_str(), target.data(), target.size() - 1) > 0 &&
         std::string_view(target.data()).ends_with("/journal.jsonl");
}

// The coordinator is forked, and needs no variable. What it starts must be left alone.
[[gnu::constructor]] void go_no_further() {
  ::unsetenv("LD_PRELOAD");
}

void hold(const std::string& trap) {
  std::ofstream(trap + ".draft") << ::getpid();
  if (std::rename((trap + ".draft").c_str(), trap.c_str()) != 0) return;
  while (::access(trap.c_str(), F_OK) == 0) ::usleep(1000);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
extern "C" ssize_t write(int fd, const void* bytes, size_t size) {
  static long records = 0;
  const char* at = std::getenv("TRAP_AT");
  const char* trap = std::getenv("TRAP");
  if (at == nullptr || trap == nullptr || fd <= STDERR_FILENO || !is_journal(fd))
    return ::syscall(SYS_write, fd, bytes, size);
  const auto line = std::string_view(static_cast<const char*>(bytes), size).find('\n');
  const auto written =
      ::syscall(SYS_write, fd, bytes, line == std::string_view::npos ? size : line + 1);
  if (++records == std::strtol(at, nullptr, 10)) hold(trap);
  return written;
}
