#include "job/isolation/network/host_routes.h"

#include <arpa/inet.h>
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>

#include "support/os/files.h"

namespace heddle::isolation {
namespace {

/// The routing table of the blocked addresses. The kernel asks it after its table of local
/// addresses, and before the main one.
constexpr std::uint8_t kBlockingTable = 100;

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
std::string attribute(std::uint16_t type, const T& value) {
  static_assert(sizeof value % RTA_ALIGNTO == 0);
  return bytes_of(rtattr{RTA_LENGTH(sizeof value), type}) + bytes_of(value);
}

/// Asks the kernel to add a route or a rule. Returns 0 or an `errno`.
int ask_kernel(std::uint16_t type, const std::string& body) {
  const Fd kernel(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  const nlmsghdr header{static_cast<std::uint32_t>(NLMSG_LENGTH(body.size())), type,
                        NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_APPEND, 0, 0};
  if (!kernel || !write_all(kernel.get(), bytes_of(header) + body)) return errno;
  const auto answer = read_some(kernel.get());
  nlmsgerr result{};
  if (answer.size() < NLMSG_LENGTH(sizeof result)) return EPROTO;
  std::memcpy(&result, answer.data() + NLMSG_HDRLEN, sizeof result);
  return -result.error;
}

// An "unreachable" route would not do: for a socket that is bound to an interface, the kernel takes
// an unreachable address for a neighbour's.
int keep_local(const char* network, std::uint8_t prefix, std::uint32_t interface) {
  const rtmsg route{AF_INET,     prefix,        0,         0, kBlockingTable,
                    RTPROT_BOOT, RT_SCOPE_HOST, RTN_LOCAL, 0};
  return ask_kernel(RTM_NEWROUTE, bytes_of(route) + attribute(RTA_DST, ::inet_addr(network)) +
                                      attribute(RTA_OIF, interface));
}

int exempt_name_server(const std::string& address) {
  const fib_rule_hdr rule{AF_INET, 32, 0, 0, RT_TABLE_MAIN, 0, 0, FR_ACT_TO_TBL, 0};
  return ask_kernel(RTM_NEWRULE, bytes_of(rule) + attribute(FRA_PRIORITY, std::uint32_t{1}) +
                                     attribute(FRA_DST, ::inet_addr(address.c_str())) +
                                     attribute(FRA_DPORT_RANGE, fib_rule_port_range{53, 53}));
}

}  // namespace

int block_host_addresses(const Strings& name_servers) {
  const std::unique_ptr<struct if_nameindex, void (*)(struct if_nameindex*)> interfaces(
      ::if_nameindex(), ::if_freenameindex);
  if (!interfaces) return errno;
  for (const auto* each = interfaces.get(); each->if_index != 0; ++each) {
    if (std::string_view(each->if_name) == "lo") continue;
    for (const auto& [network, prefix] : {std::pair("169.254.0.0", 16), {"127.0.0.0", 8}}) {
      // Some kernels put idle tunnel devices into every namespace.
      const int code = keep_local(network, static_cast<std::uint8_t>(prefix), each->if_index);
      if (code != 0 && code != ENETDOWN) return code;
    }
  }
  for (const auto& address : name_servers) {
    if (const int code = exempt_name_server(address); code != 0) return code;
  }
  const fib_rule_hdr rule{AF_INET, 0, 0, 0, kBlockingTable, 0, 0, FR_ACT_TO_TBL, 0};
  return ask_kernel(RTM_NEWRULE, bytes_of(rule) + attribute(FRA_PRIORITY, std::uint32_t{2}));
}

Strings link_local_name_servers() {
  Strings found;
  for (const char* file : {"/etc/resolv.conf", "/run/systemd/resolve/resolv.conf"}) {
    for (const auto& line : words(read_attribute(file), "\n")) {
      const auto parts = words(line, " \t");
      if (parts.size() > 1 && parts[0] == "nameserver" && parts[1].starts_with("169.254.") &&
          !has(found, parts[1]))
        found.push_back(parts[1]);
    }
  }
  return found;
}

}  // namespace heddle::isolation
