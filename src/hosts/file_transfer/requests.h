#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "storage/store.h"
#include "support/git/source.h"

// What a worker on another host asks of the coordinator's machine. Each request has a stream of its
// own, on which it is the first `storage::Message`. Answers are messages too, and a file's bytes
// follow the one that gives their number.
namespace heddle::file_transfer {

/// The user's project if `repository` is empty, or the submodule at that path in it.
struct Origin {
  std::string submodule;
  /// "owner/name", on the project's server.
  std::string repository;
  std::string token;

  static void fields(auto& self, auto&& field) {
    field("submodule", self.submodule);
    field("repository", self.repository);
    field("token", self.token);
  }
};

/// Gives the commit, or nothing for a `--local-repository`. Unless that is one of `at_hand`, a tree
/// follows.
struct WantAction {
  static constexpr std::string_view kType = "action";
  std::string repository;
  std::string ref;
  Strings at_hand;

  static void fields(auto& self, auto&& field) {
    field("repository", self.repository);
    field("ref", self.ref);
    field("at_hand", self.at_hand);
  }
};

/// Gives `ref` and `object`.
struct WantName {
  static constexpr std::string_view kType = "name";
  Origin origin;
  std::string name;
  /// Of the project: asks the remote of an incomplete clone, instead of the clone.
  bool on_remote = false;

  static void fields(auto& self, auto&& field) {
    field("origin", self.origin);
    field("name", self.name);
    field("on_remote", self.on_remote);
  }
};

/// After the answer, `git upload-pack` has the stream.
struct WantObjects {
  static constexpr std::string_view kType = "objects";
  Origin origin;
  git::Wanted wanted;

  static void fields(auto& self, auto&& field) {
    field("origin", self.origin);
    field("wanted", self.wanted);
  }
};

/// Gives a file or null for each.
struct WantLargeFiles {
  static constexpr std::string_view kType = "large-files";
  Origin origin;
  Strings ids;

  static void fields(auto& self, auto&& field) {
    field("origin", self.origin);
    field("ids", self.ids);
  }
};

struct ListArtifacts {
  static constexpr std::string_view kType = "list-artifacts";

  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

struct OpenArtifact {
  static constexpr std::string_view kType = "open-artifact";
  int id = 0;

  static void fields(auto& self, auto&& field) { field("id", self.id); }
};

/// The bytes are sent after a first answer, and a second gives the artifact.
struct SaveArtifact {
  static constexpr std::string_view kType = "save-artifact";
  storage::NewArtifact described;
  std::size_t size = 0;

  static void fields(auto& self, auto&& field) {
    storage::NewArtifact::fields(self.described, field);
    field("size", self.size);
  }
};

struct DeleteArtifact {
  static constexpr std::string_view kType = "delete-artifact";
  int id = 0;

  static void fields(auto& self, auto&& field) { field("id", self.id); }
};

using Request = std::variant<WantAction, WantName, WantObjects, WantLargeFiles, ListArtifacts,
                             OpenArtifact, SaveArtifact, DeleteArtifact>;

}  // namespace heddle::file_transfer
