#include "job/isolation/network/network_namespace.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "job/isolation/network/host_routes.h"
#include "job/isolation/network/keyrings.h"
#include "support/base/error.h"
#include "support/os/files.h"
#include "support/os/sockets.h"

namespace heddle::isolation {
namespace {

// A request is one of these bytes.
constexpr char kAskPid = 'p';
constexpr char kAskBlock = 'b';
constexpr char kAskStream = 's';
constexpr char kAskDatagram = 'd';

/// An answer is a number, which is a negated `errno` on failure, and perhaps a descriptor.
struct HolderAnswer {
  int number = 0;
  iovec data{&number, sizeof number};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
};

bool send_answer(const Fd& worker, int number, const Fd& passed = {}) {
  HolderAnswer answer{number};
  if (auto* header = CMSG_FIRSTHDR(&answer.message); header != nullptr && passed) {
    const int descriptor = passed.get();
    header->cmsg_len = CMSG_LEN(sizeof descriptor);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
  } else {
    answer.message.msg_controllen = 0;
  }
  return ::sendmsg(worker.get(), &answer.message, MSG_NOSIGNAL) > 0;
}

void hold_network(const Fd& worker, const Strings& name_servers) {
  for (char request = 0; ::read(worker.get(), &request, 1) == 1;) {
    if (request == kAskPid) {
      send_answer(worker, ::getpid());
    } else if (request == kAskBlock) {
      send_answer(worker, -block_host_addresses(name_servers));
    } else {
      const int type = request == kAskStream ? SOCK_STREAM : SOCK_DGRAM;
      const Fd socket(::socket(AF_INET, type | SOCK_NONBLOCK, 0));
      send_answer(worker, socket ? 0 : -errno, socket);
    }
  }
}

/// Returns false if this process is in that namespace already.
bool enter_namespace(const std::string& pid, const char* kind) {
  const Fd theirs = open_file(cat("/proc/", pid, "/ns/", kind), O_RDONLY);
  struct stat wanted{};
  struct stat current{};
  if (::fstat(theirs.get(), &wanted) != 0 ||
      ::stat(cat("/proc/self/ns/", kind).c_str(), &current) != 0)
    throw_errno("cannot find the job's network");
  if (wanted.st_ino == current.st_ino) return false;
  if (::setns(theirs.get(), 0) != 0) throw_errno("cannot enter the job's network");
  return true;
}

[[noreturn]] void join_network(const std::string& pid, const std::string& resolv_conf,
                               Strings command) {
  enter_namespace(pid, "user");
  if (!enter_namespace(pid, "net")) throw Error("the job's network is gone");
  if (!resolv_conf.empty() && exists("/etc/resolv.conf") &&
      (::unshare(CLONE_NEWNS) != 0 ||
       ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0 ||
       ::mount(resolv_conf.c_str(), "/etc/resolv.conf", nullptr, MS_BIND, nullptr) != 0))
    throw_errno("cannot give the job its name servers");
  deny_keyrings();
  std::vector<char*> argv;
  for (auto& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  ::execvp(argv[0], argv.data());
  throw_errno("cannot start " + command[0]);
}

}  // namespace

int NetworkNamespace::ask(char request, Fd* passed) {
  const std::scoped_lock lock(mutex_);
  HolderAnswer answer;
  if (!write_all(holder_.get(), {&request, 1}) ||
      ::recvmsg(holder_.get(), &answer.message, MSG_WAITALL | MSG_CMSG_CLOEXEC) !=
          sizeof answer.number)
    throw Error("the process that holds the job's network has ended");
  if (answer.number < 0) throw_errno("cannot set up the job's network", -answer.number);
  if (const auto* header = CMSG_FIRSTHDR(&answer.message); header != nullptr && passed != nullptr) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    *passed = Fd(descriptor);
  }
  return answer.number;
}

pid_t NetworkNamespace::holder_pid() {
  return ask(kAskPid);
}

void NetworkNamespace::block_host_addresses() {
  ask(kAskBlock);
}

Fd NetworkNamespace::open_socket(int type) {
  Fd socket;
  ask(type == SOCK_STREAM ? kAskStream : kAskDatagram, &socket);
  return socket;
}

int serve_network_role(const Strings& arguments) {
  if (arguments.size() > 3 && arguments[0] == "join")
    join_network(arguments[1], arguments[2], {arguments.begin() + 3, arguments.end()});
  if (arguments.size() < 2 || arguments[0] != "hold")
    throw Error("\"heddle network\" is started by \"heddle run\"");
  hold_network(arguments[1].empty() ? Fd(STDIN_FILENO) : connect_to(arguments[1]),
               {arguments.begin() + 2, arguments.end()});
  return 0;
}

}  // namespace heddle::isolation
