#pragma once

#include <string>

#include "protocol/job_spec.h"

namespace heddle::file_transfer {

/// All of this machine that one job on another host may use.
struct AllowedFiles {
  protocol::Sources sources;
  git::DownloadSpec downloads;
  StringMap local_repositories;
  /// Left out of those.
  Strings secret_files;
  /// The only one that is asked for other repositories.
  std::string server;
  /// For actions.
  std::string token;
  std::string artifacts;
  int job = 0;
  protocol::JobPolicy policy;

  static void fields(auto& self, auto&& field) {
    field("sources", self.sources);
    field("downloads", self.downloads);
    field("local_repositories", self.local_repositories);
    field("secret_files", self.secret_files);
    field("server", self.server);
    field("token", self.token);
    field("artifacts", self.artifacts);
    field("job", self.job);
    field("policy", self.policy);
  }
};

/// `heddle file-server`: reads a `AllowedFiles` from the socket, and then answers the one request
/// that follows it, of which it trusts nothing. Returns the process's exit code.
int serve_file_request(int socket);

/// Removes the artifacts that the job has saved, so that it can run again.
void withdraw_artifacts(const AllowedFiles& grant);

}  // namespace heddle::file_transfer
