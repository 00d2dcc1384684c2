#pragma once

#include <cstddef>
#include <string>

#include "support/base/text.h"
#include "workflow/expr/value.h"

namespace heddle::plan {

/// What GitHub would know about the repository, as far as a clone can tell.
struct RepositoryFacts {
  /// "owner/name".
  std::string name;
  std::string server_url = "https://github.com";
  std::string default_branch = "main";
  /// The full name of what is checked out.
  std::string ref = "refs/heads/main";
  /// Empty before the first commit.
  std::string head;
  /// Where a push would start from: the upstream, or else HEAD's parent.
  std::string before;
  /// The commit of the branch that a pull request would go into.
  std::string base;
  std::string actor;
  /// Of HEAD.
  std::string message;
  std::string author_name;
  std::string author_email;
  std::string timestamp;
  /// If the run's commit is a pull request's merge: the head that it merges, and how many commits
  /// that has beyond the base.
  std::string merged_head;
  std::size_t commits = 0;
};

/// What the user said about the event. The shortcuts override the payload.
struct EventRequest {
  std::string name = "push";
  /// Null if none was given.
  expr::Value payload;
  std::string action;
  /// A branch, or a full name such as "refs/tags/v1".
  std::string ref;
  std::string base;
  Strings labels;
  bool draft = false;
};

struct Event {
  std::string name;
  expr::Value payload;
  /// False if the payload was made up.
  bool given = false;
  /// The activity type, for events that have them.
  std::string action;
  std::string ref;
  expr::Value sha;
  /// Of a pull request.
  std::string head_ref;
  std::string base_ref;
};

/// `commit` is what jobs will check out; in a plan it can be unknown. Throws `InvalidInput`.
[[nodiscard]] Event make_event(const EventRequest& request, const RepositoryFacts& repository,
                               const expr::Value& commit);

/// "main" for "refs/heads/main".
[[nodiscard]] std::string short_ref(std::string_view ref);

}  // namespace heddle::plan
