#pragma once

#include <string>
#include <vector>

#include "rigs/project.h"
#include "support/os/files.h"

namespace heddle::test {

/// tests/programs/slack_stand_in.py, which says how paths choose its answers.
class SlackStandIn {
 public:
  explicit SlackStandIn(const Project& project, bool with_tls = false);
  SlackStandIn(const SlackStandIn&) = delete;
  SlackStandIn& operator=(const SlackStandIn&) = delete;
  ~SlackStandIn();

  std::string webhook(std::string_view answers = "200") const {
    return cat("http://", plain, '/', answers, "/walnut");
  }
  std::string tls_webhook() const { return cat("https://localhost:", tls_port, "/200/walnut"); }

  /// Those since the last call.
  std::vector<expr::Value> take_requests() const;

  std::string plain;
  std::string tls_port;
  std::string refusing;

 private:
  std::string folder_;
  Pipe input_ = Pipe::open();
  pid_t pid_;
};

}  // namespace heddle::test
