#include "support/git/clone_facts.h"

#include <algorithm>

#include "support/git/git.h"
#include "support/git/git_variables.h"
#include "support/os/files.h"

namespace heddle::git {
namespace {

std::string list_settings(const Runner& run, const std::string& folder) {
  return Git::for_transfer(run, folder).run({"config", "--null", "--list"});
}

/// A partial clone's own remote comes first, since only that one is known to have its objects.
std::string choose_remote(const StringMap& settings, const std::string& preferred) {
  Strings names = {preferred, "origin"};
  for (const auto& [key, value] : settings) {
    if (key.starts_with("remote.") && key.ends_with(".url"))
      names.emplace_back(without_prefix(key.substr(0, key.rfind('.')), "remote."));
  }
  std::erase_if(names,
                [&](const auto& name) { return !settings.contains(cat("remote.", name, ".url")); });
  const auto promisor = std::ranges::find_if(names, [&](const auto& name) {
    return is_true_for_git(lookup(settings, cat("remote.", name, ".promisor"))) ||
           lookup(settings, "extensions.partialclone") == name;
  });
  if (promisor != names.end()) return *promisor;
  return names.empty() ? "" : names[0];
}

bool follows_only_some_branches(std::string_view listing, const std::string& remote) {
  auto refspecs = split(listing, '\0');
  std::erase_if(refspecs, [key = cat("remote.", remote, ".fetch")](const auto& record) {
    return first_line(record) != key;
  });
  return !refspecs.empty() && std::ranges::none_of(refspecs, [](const auto& record) {
    return contains(record, "refs/heads/*:") || contains(record, "refs/*:");
  });
}

bool says_how_to_connect(std::string_view key) {
  return among(key.substr(0, key.find('.')), "http credential url ssh protocol") ||
         among(key, "core.sshcommand core.gitproxy core.askpass");
}

}  // namespace

CloneFacts CloneFacts::read(const Runner& run, const std::string& folder,
                            const std::string& remote) {
  return read(run, folder, remote, list_settings(run, folder));
}

CloneFacts CloneFacts::read(const Runner& run, const std::string& folder, const std::string& remote,
                            std::string_view settings) {
  auto common = folder + "/.git";
  if (!is_directory(common + "/objects"))
    common = resolve_path(folder,
                          Git::for_transfer(run, folder).line({"rev-parse", "--git-common-dir"}));
  CloneFacts facts{folder, common + "/objects", common + "/shallow"};
  facts.is_shallow = exists(facts.shallow_file);

  const auto values = parse_git_settings(settings);
  const auto name = choose_remote(values, remote);
  if (name.empty()) return facts;
  // git fetches from the first of several URLs.
  for (const auto& record : split(settings, '\0')) {
    const auto key = cat("remote.", name, ".url\n");
    if (facts.url.empty() && record.starts_with(key)) facts.url = record.substr(key.size());
  }
  if (const auto path = resolve_path(folder, facts.url); exists(path)) facts.url = path;
  facts.is_partial = is_true_for_git(lookup(values, cat("remote.", name, ".promisor"))) ||
                     values.contains("extensions.partialclone");
  facts.is_single_branch = follows_only_some_branches(settings, name);
  return facts;
}

StringMap CloneFacts::remote_variables(const Runner& run) const {
  // A header that is set twice is sent twice, so the settings that apply everywhere are left out.
  auto everywhere = split(list_settings(run, "/"), '\0');
  StringMap variables;
  for (const auto& record : split(list_settings(run, folder), '\0')) {
    const std::string key(first_line(record));
    if (const auto same = std::ranges::find(everywhere, record); same != everywhere.end()) {
      everywhere.erase(same);
    } else if (says_how_to_connect(key)) {
      add_git_setting(variables, key, key == record ? "true" : record.substr(key.size() + 1));
    }
  }
  return variables;
}

}  // namespace heddle::git
