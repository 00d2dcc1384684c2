#include "hosts/ssh/transport.h"

#include "hosts/ssh/command.h"
#include "hosts/transport/host_query.h"
#include "support/base/digest.h"

namespace heddle::hosts {
namespace {

ShellLauncher login_launcher(const protocol::Access& access) {
  return ssh_launcher(access, {"/bin/sh"});
}

HostConnection log_in(const protocol::Access& access, const protocol::HostProfile& profile) {
  return {login_launcher(access), access.timeout, profile.work_dir, random_token()};
}

class SshSession final : public TransportSession {
 public:
  explicit SshSession(protocol::Access access) : access_(std::move(access)) {}

  [[nodiscard]] ShellLauncher launcher() const override { return login_launcher(access_); }

  [[nodiscard]] std::optional<double> retry_pause(HostConnection& connection) override {
    return is_dropped_login(connection.error_output()) ? backoff_pause(++attempts_) : std::nullopt;
  }

 private:
  protocol::Access access_;
  int attempts_ = 0;
};

class SshTransport final : public Transport {
 public:
  [[nodiscard]] bool reaches(const protocol::Access& access) const override {
    return !access.ssh.empty();
  }

  [[nodiscard]] std::optional<ClusterTraits> cluster_traits(
      const protocol::Access& /*access*/) const override {
    return std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<TransportSession> open(
      const SessionRequest& request, SessionListener /*listener*/) const override {
    return std::make_unique<SshSession>(request.access);
  }

  [[nodiscard]] Checkup check(const protocol::Access& access,
                              const protocol::HostProfile& profile) const override {
    try {
      auto connection = log_in(access, profile);
      return request_checkup(connection, profile, std::nullopt);
    } catch (const Error& error) {
      return {"",
              {{"SSH", error.what(), CheckResult::Level::fault,
                cat("see that \"ssh ", access.ssh, " true\" works without a question")}}};
    }
  }

  [[nodiscard]] std::optional<std::string> release(
      const ledger::Record& /*record*/) const override {
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Cleanup> clean_up(const RemoteJobRecord& record,
                                                const std::vector<int>& interrupts) const override {
    auto connection = log_in(record.access, record.profile);
    return request_cleanup(connection, record.profile, interrupts);
  }
};

}  // namespace

const Transport& ssh_transport() {
  static const SshTransport transport;
  return transport;
}

}  // namespace heddle::hosts
