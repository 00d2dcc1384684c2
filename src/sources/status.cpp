#include "sources/status.h"

#include "sources/git.h"

namespace heddle::sources {
namespace {

/// What follows the first `count` fields.
std::string_view after_fields(std::string_view record, int count) {
  for (; count > 0; --count) record.remove_prefix(record.find(' ') + 1);
  return record;
}

Change read_change(std::string_view record) {
  if (record[0] == '?') return {std::string(record.substr(2))};
  const bool unmerged = record[0] == 'u';
  Change change{std::string(after_fields(record, unmerged ? 10 : 8))};
  if (!unmerged && contains(record.substr(2, 2), "D")) {
    change.kind = Change::Kind::removed;
  } else if (record[5] == 'S') {
    change.kind = Change::Kind::submodule;
  }
  return change;
}

}  // namespace

Strings Status::arguments() {
  return {"status", "--porcelain=v2",        "--branch",     "--no-ahead-behind",
          "-z",     "--untracked-files=all", "--no-renames", "--ignore-submodules=none"};
}

Status Status::parse(std::string_view output, const std::string& root,
                     const Strings& private_files) {
  Status status;
  for (const auto& record : split_records(output)) {
    if (record.starts_with("# ")) {
      const auto value = after_fields(record, 2);
      if (record.starts_with("# branch.oid ") && value != "(initial)") status.head = value;
      if (record.starts_with("# branch.head ") && value != "(detached)") status.branch = value;
      if (record.starts_with("# branch.upstream ")) status.upstream = value;
      continue;
    }
    auto change = read_change(record);
    // An untracked folder is listed only if it is another repository, which is no part of this one.
    if (!change.path.ends_with('/') && !has(private_files, cat(root, '/', change.path)))
      status.changes.push_back(std::move(change));
  }
  return status;
}

}  // namespace heddle::sources
