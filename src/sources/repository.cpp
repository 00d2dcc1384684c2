#include "sources/repository.h"

#include "base/error.h"
#include "base/files.h"
#include "sources/git.h"

namespace heddle::sources {
namespace {

StringMap read_config(std::string_view output) {
  StringMap config;
  for (const auto& record : split_records(output)) {
    const auto key = first_line(record);
    config.emplace(key, record.substr(std::min(key.size() + 1, record.size())));
  }
  return config;
}

std::string remote_url(const StringMap& config, std::string& remote) {
  if (auto url = lookup(config, cat("remote.", remote, ".url")); !url.empty()) return url;
  for (const auto& [key, url] : config) {
    if (!key.starts_with("remote.")) continue;
    remote = without_prefix(key.substr(0, key.rfind('.')), "remote.");
    return url;
  }
  return {};
}

Strings log_of(const std::string& commit) {
  return {"log",
          "-1",
          "--no-show-signature",
          "--decorate=short",
          "--format=%P%x00%an%x00%ae%x00%cI%x00%D%x00%B",
          commit,
          "--"};
}

void read_head_commit(std::string_view output, plan::RepositoryFacts& facts) {
  const auto fields = split(output, '\0');
  if (fields.size() < 6) return;
  facts.before = split(fields[0], ' ')[0];
  facts.author_name = fields[1];
  facts.author_email = fields[2];
  facts.timestamp = fields[3];
  for (const auto& name : words(fields[4], ",")) {
    if (facts.ref.empty() && name.starts_with("tag: ")) facts.ref = "refs/tags/" + name.substr(5);
  }
  facts.message = trim(fields[5]);
}

/// `output` has lines of "ref commit target".
void read_default_branch(std::string_view output, Repository& repository) {
  const auto remote = cat("refs/remotes/", repository.remote, '/');
  std::map<std::string, Strings> refs;
  for (const auto& line : words(output, "\n")) refs[words(line)[0]] = words(line);
  auto& facts = repository.facts;
  for (const auto& candidate : {remote + "HEAD", remote + "main", remote + "master",
                                std::string("refs/heads/main"), std::string("refs/heads/master")}) {
    const auto found = refs.find(candidate);
    if (found == refs.end()) continue;
    const auto& fields = found->second;
    facts.default_branch =
        plan::short_ref(without_prefix(fields.size() > 2 ? fields[2] : candidate, remote));
    facts.base = fields[1];
    return;
  }
  if (!repository.status.branch.empty()) facts.default_branch = repository.status.branch;
  facts.base = facts.head;
}

void ask_git(Repository& repository) {
  const Git git(repository.root);
  // Loading a locale is a good part of these short commands. `status` can start the user's filters.
  const Git brief(repository.root, {{"LC_ALL", "C"}});
  const auto answers = capture_all({
      git.command(Status::arguments()),
      brief.command({"config", "--null", "--get-regexp", R"(^(remote\..*\.url|github\.user)$)"}),
      brief.command(log_of("HEAD")),
      brief.command({"for-each-ref", "--format=%(refname) %(objectname) %(symref)",
                     "refs/remotes/*/HEAD", "refs/remotes/*/main", "refs/remotes/*/master",
                     "refs/heads/main", "refs/heads/master"}),
  });
  if (answers[0].exit_code != 0)
    throw InvalidInput(cat("git cannot read ", repository.root, ": ", trim(answers[0].err)));
  const auto& status = repository.status =
      Status::parse(answers[0].out, repository.root, repository.private_files);
  auto& facts = repository.facts;
  facts.head = status.head;
  facts.ref = status.branch.empty() ? "" : "refs/heads/" + status.branch;
  const auto config = read_config(answers[1].out);
  read_remote_url(remote_url(config, repository.remote), facts);
  if (config.contains("github.user")) facts.actor = lookup(config, "github.user");
  read_head_commit(answers[2].out, facts);
  read_default_branch(answers[3].out, repository);
  if (!status.changes.empty()) facts.before = status.head;
  if (const auto pushed = status.upstream.empty() ? "" : git.commit_of("@{upstream}");
      !pushed.empty() && pushed != status.head) {
    facts.before = pushed;
  }
}

}  // namespace

std::string find_project_root(const std::string& start) {
  for (auto folder = start;; folder = parent_path(folder)) {
    if (exists(folder + "/.git") || is_directory(folder + "/.github/workflows")) return folder;
    if (folder == "/") return start;
  }
}

void read_commit(const std::string& root, const std::string& commit, plan::RepositoryFacts& facts) {
  read_head_commit(Git(root).run(log_of(commit)), facts);
}

void read_remote_url(std::string_view url, plan::RepositoryFacts& facts) {
  while (url.ends_with('/')) url.remove_suffix(1);
  if (url.ends_with(".git")) url.remove_suffix(4);
  const auto parts = words(url, "/:");
  if (parts.size() < 3 || !contains(url, ":")) return;
  facts.name = cat(parts[parts.size() - 2], '/', parts.back());
  if (!url.starts_with("https://")) return;  // an SSH host is often an alias
  const auto authority = split(without_prefix(url, "https://"), '/')[0];
  facts.server_url = "https://" + authority.substr(authority.rfind('@') + 1);
}

Repository Repository::inspect(const std::string& root, const InspectOptions& options) {
  Repository repository{root, exists(root + "/.git"), options.remote, options.private_files, {},
                        {}};
  auto& facts = repository.facts;
  facts.name = "local/" + file_name(root);
  facts.actor = get_variable("USER").empty() ? "heddle" : get_variable("USER");
  if (repository.is_git) ask_git(repository);
  if (!options.actor.empty()) facts.actor = options.actor;
  if (!options.default_branch.empty()) {
    facts.default_branch = options.default_branch;
    facts.base = repository.find_base(options.default_branch);
  }
  if (!options.base.empty()) facts.base = repository.find_base(options.base);
  if (facts.ref.empty()) facts.ref = "refs/heads/" + facts.default_branch;
  return repository;
}

std::string Repository::find_base(const std::string& branch) const {
  if (!is_git) return {};
  const Git git(root);
  const auto on_remote =
      branch.starts_with("HEAD")
          ? ""
          : git.commit_of(cat("refs/remotes/", remote, '/', plan::short_ref(branch)));
  return on_remote.empty() ? git.commit_of(branch) : on_remote;
}

}  // namespace heddle::sources
