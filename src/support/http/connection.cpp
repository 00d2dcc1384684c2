#include "support/http/connection.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <thread>

#include "support/http/authorities.h"
#include "support/os/process.h"

namespace heddle::http {
namespace {

constexpr double kCheckSeconds = 0.05;
/// An address that never answers, as where IPv6 is broken, must leave time for the next.
constexpr double kSecondsPerAddress = 4;
constexpr std::size_t kPieceSize = std::size_t{16} * 1024;

/// Nothing interrupts `getaddrinfo`, so it has a thread that can be left behind.
struct NameLookup {
  /// Its reader becomes ready when the thread is done.
  Pipe done = Pipe::open();
  std::mutex lock;
  int failure = 0;
  std::unique_ptr<addrinfo, void (*)(addrinfo*)> found{nullptr, ::freeaddrinfo};

  static std::shared_ptr<NameLookup> start(const Url& address) {
    auto lookup = std::make_shared<NameLookup>();
    const SignalsBlocked blocked;
    std::thread([lookup, host = address.host, port = cat(address.port)] {
      const std::scoped_lock held(lookup->lock);
      const addrinfo hints{.ai_socktype = SOCK_STREAM};
      addrinfo* found = nullptr;
      lookup->failure = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found);
      lookup->found.reset(found);
      lookup->done.writer.close();
    }).detach();
    return lookup;
  }
};

void load_authorities(SSL_CTX* context, const StringMap& environment) {
  const auto file = lookup(environment, "SSL_CERT_FILE");
  const auto folder = lookup(environment, "SSL_CERT_DIR");
  if (!folder.empty()) ::SSL_CTX_load_verify_locations(context, nullptr, folder.c_str());
  if (!file.empty() && ::SSL_CTX_load_verify_locations(context, file.c_str(), nullptr) != 1)
    throw Error(cat("SSL_CERT_FILE names ", quote(file), ", which is no file of PEM certificates"));
  if (!file.empty() || !folder.empty()) return;
  for (const auto& path : {system_authorities(), std::string(kHostAuthorities)}) {
    if (is_file(path)) ::SSL_CTX_load_verify_locations(context, path.c_str(), nullptr);
  }
}

}  // namespace

void Connection::FreeTls::operator()(SSL* tls) const {
  ::SSL_free(tls);
}

Connection::Connection(const Url& address, std::string_view peer, double timeout_seconds,
                       StopCheck check_for_stop)
    : timeout_seconds_(timeout_seconds),
      deadline_(now() + timeout_seconds),
      check_for_stop_(std::move(check_for_stop)) {
  const auto names = NameLookup::start(address);
  wait(names->done.reader.get(), POLLIN);
  const std::scoped_lock held(names->lock);
  if (names->failure != 0)
    throw ConnectionError(cat("cannot look up ", peer, ": ", ::gai_strerror(names->failure)));
  int failure = 0;
  for (const auto* each = names->found.get(); each != nullptr; each = each->ai_next) {
    socket_ = Fd(::socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    failure = socket_ && ::connect(socket_.get(), each->ai_addr, each->ai_addrlen) == 0 ? 0 : errno;
    const auto until = each->ai_next == nullptr ? kNever : now() + kSecondsPerAddress;
    socklen_t size = sizeof failure;
    if (failure == EINPROGRESS && wait(socket_.get(), POLLOUT, until))
      ::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &failure, &size);
    if (failure == 0) return;
  }
  throw ConnectionError(cat("cannot connect to ", peer, ": ", std::strerror(failure)));
}

void Connection::check() const {
  if (check_for_stop_) check_for_stop_();
  if (now() >= deadline_)
    throw ConnectionError(cat("no answer within ", format_duration(timeout_seconds_)));
}

bool Connection::wait(int fd, short events, Instant until) const {
  while (now() < until) {
    check();
    pollfd watched{fd, events, 0};
    if (::poll(&watched, 1, milliseconds_until(now() + kCheckSeconds)) > 0) return true;
  }
  return false;
}

bool Connection::wait_to_repeat(long result, short events) const {
  if (!tls_)
    return result < 0 && (errno == EAGAIN || errno == EINTR) && wait(socket_.get(), events);
  const int lack = ::SSL_get_error(tls_.get(), static_cast<int>(result));
  if (lack == SSL_ERROR_WANT_READ) return wait(socket_.get(), POLLIN);
  return lack == SSL_ERROR_WANT_WRITE && wait(socket_.get(), POLLOUT);
}

void Connection::secure(const std::string& host, const StringMap& environment) {
  // The system's openssl.cnf is for another build, and may name modules that this one lacks.
  ::OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(::SSL_CTX_new(::TLS_client_method()),
                                                             ::SSL_CTX_free);
  if (!context) throw Error("cannot set up TLS");
  load_authorities(context.get(), environment);
  tls_.reset(::SSL_new(context.get()));
  auto* const tls = tls_.get();
  if (tls == nullptr || ::SSL_set_fd(tls, socket_.get()) != 1) throw Error("cannot set up TLS");
  SSL_set_min_proto_version(tls, TLS1_2_VERSION);
  ::SSL_set_verify(tls, SSL_VERIFY_PEER, nullptr);
  if (::X509_VERIFY_PARAM_set1_ip_asc(::SSL_get0_param(tls), host.c_str()) != 1 &&
      (::SSL_set1_host(tls, host.c_str()) != 1 || SSL_set_tlsext_host_name(tls, host.c_str()) != 1))
    throw Error("the server's name cannot be used with TLS");
  ::ERR_clear_error();
  int result = ::SSL_connect(tls);
  while (result != 1 && wait_to_repeat(result, POLLIN)) result = ::SSL_connect(tls);
  if (result == 1) return;
  if (const auto verdict = ::SSL_get_verify_result(tls); verdict != X509_V_OK) {
    throw Error(
        cat("the server's certificate is not trusted: ", ::X509_verify_cert_error_string(verdict),
            "; SSL_CERT_FILE can name the authorities to trust"));
  }
  const char* const reason = ::ERR_reason_error_string(::ERR_get_error());
  throw ConnectionError(
      cat("the TLS handshake failed: ", reason == nullptr ? "the connection was closed" : reason));
}

void Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    check();
    const auto size = std::min(bytes.size(), kPieceSize);
    const long count = tls_ ? ::SSL_write(tls_.get(), bytes.data(), static_cast<int>(size))
                            : ::send(socket_.get(), bytes.data(), size, MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (!wait_to_repeat(count, POLLOUT)) {
      return;
    }
  }
}

std::string Connection::read() {
  std::string piece(kPieceSize, '\0');
  for (;;) {
    check();
    const long count = tls_ ? ::SSL_read(tls_.get(), piece.data(), static_cast<int>(kPieceSize))
                            : ::recv(socket_.get(), piece.data(), kPieceSize, 0);
    if (count > 0) return piece.substr(0, static_cast<std::size_t>(count));
    if (!wait_to_repeat(count, POLLIN)) return {};
  }
}

}  // namespace heddle::http
