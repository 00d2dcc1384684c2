#include "job/supervisor/checkout.h"

#include <sys/stat.h>

#include "job/actions/common/inputs.h"
#include "job/supervisor/clone.h"
#include "support/base/error.h"
#include "support/git/anonymous_git.h"
#include "support/git/project_source.h"
#include "support/git/remote.h"
#include "support/os/files.h"

namespace heddle::job {
namespace {

constexpr std::string_view kBranchPrefix = "refs/heads/";
constexpr std::string_view kRemotePrefix = "refs/remotes/origin/";

using Target = git::Remote::Target;

/// Returns where anyone can fetch a submodule. As on GitHub, "git@HOST:PATH" is tried over HTTPS.
std::string public_url(const std::string& url) {
  auto web = url;
  if (url.starts_with("ssh://git@")) web = cat("https://", without_prefix(url, "ssh://git@"));
  if (url.starts_with("git@"))
    web = "https://" + replace_all(without_prefix(url, "git@"), ":", "/");
  if (!git::is_plain_web_url(web))
    throw Error(
        cat("an untrusted job gets submodules only from web servers, not from ", quote(url)));
  return web;
}

class Checkout {
 public:
  explicit Checkout(const CheckoutTask& task)
      : task_(task),
        sources_(task.spec.sources),
        github_(task.spec.program.contexts["github"]),
        server_(task.input("github-server-url", github_["server_url"].string())),
        repository_(task.input("repository", github_["repository"].string())),
        is_own_(equals_ignoring_case(repository_, github_["repository"].string())) {}

  StringMap run() {
    check_inputs_against_policy();
    const auto [clone, target] = is_own_ ? from_the_project() : from_elsewhere();
    if (task_.request.in_place) {
      if (!is_own_ || target.object != sources_.commit)
        throw Error(
            "with --bind, another \"ref\" or \"repository\" would replace your files; give it a "
            "\"path\"");
      task_.log.line("With --bind, the working tree is the checkout.");
      return {{"ref", target.ref}, {"commit", target.object}};
    }
    clone.initialize(cat(server_, '/', repository_), target.object);
    write_file(clone.folder() + "/.git/heddle-checkout", ascii_lower(repository_));
    const auto local_ref = fetch(clone, target);
    set_sparse_patterns(clone);
    Strings arguments = {"-c",      "checkout.workers=0", "checkout", "--quiet",
                         "--force", "--detach",           local_ref};
    if (target.ref.starts_with(kBranchPrefix)) {
      arguments.resize(arguments.size() - 2);
      arguments.insert(arguments.end(), {"-B", target.ref.substr(kBranchPrefix.size()), local_ref});
    }
    clone.git().run(std::move(arguments));
    if (task_.flag("lfs", false)) clone.fill_in_large_files();
    if (task_.flag("submodules", false) || recursive()) check_out_submodules(clone);
    const auto commit = target.object == sources_.commit
                            ? target.object
                            : std::string(trim(clone.git().run({"rev-parse", "HEAD"})));
    task_.log.line(cat("Checked out ", is_own_ ? "" : repository_ + ' ', commit.substr(0, 12),
                       target.ref.empty() ? "" : " as ", target.ref));
    return {{"ref", target.ref}, {"commit", commit}};
  }

 private:
  /// A URL that is not a web server's can name a path of the host, or use the user's SSH keys.
  [[nodiscard]] bool may_use_any_url() const {
    const auto& policy = task_.spec.isolation.policy;
    return policy.host_paths && policy.user_credentials;
  }

  void check_inputs_against_policy() const {
    if (may_use_any_url()) return;
    if (!task_.input("ssh-key").empty())
      throw Error("an untrusted job cannot check out over SSH; leave out \"ssh-key\"");
    if (!git::is_plain_web_url(server_))
      throw Error(cat("an untrusted job cannot check out from ", quote(server_)));
  }

  [[nodiscard]] std::string token() const {
    return task_.input("ssh-key").empty() ? task_.input("token", github_["token"].string()) : "";
  }

  /// The name is checked only where it is used: a project without a remote has any name.
  [[nodiscard]] git::Remote remote() const {
    const auto key = task_.input("ssh-key");
    const auto token = this->token();
    if (!token.empty()) task_.log.add_mask(split(git::authorization_header(token), ' ').back());
    git::Remote remote(server_,
                       is_own_ && !is_repository_name(repository_) ? "local/project" : repository_,
                       token, task_.wait_hooks.run);
    if (key.empty()) return remote;
    const auto key_file = task_.private_folder + "/ssh-key";
    const auto hosts_file = task_.private_folder + "/known-hosts";
    write_file(key_file, key + '\n');
    ::chmod(key_file.c_str(), S_IRUSR | S_IWUSR);
    write_file(hosts_file, cat(read_attribute(get_variable("HOME") + "/.ssh/known_hosts"), '\n',
                               task_.input("ssh-known-hosts"), '\n'));
    remote.use_ssh(
        task_.input("ssh-user", "git"),
        cat("ssh -o BatchMode=yes -o IdentitiesOnly=yes -i ", shell_quote(key_file), " -o ",
            shell_quote("UserKnownHostsFile=" + hosts_file),
            " -o StrictHostKeyChecking=", task_.flag("ssh-strict", true) ? "yes" : "no"));
    return remote;
  }

  [[nodiscard]] std::pair<Clone, Target> from_the_project() const {
    const auto& run = task_.wait_hooks.run;
    auto source = task_.file_client != nullptr
                      ? task_.file_client->source({}, task_.wait_hooks)
                      : std::make_unique<git::ProjectSource>(
                            git::ProjectSource::Location{sources_.repository,
                                                         sources_.extra_objects, sources_.remote},
                            task_.spec.downloads, run, task_.wait_hooks.pause);
    auto target = choose_target(*source);
    return {Clone(run, task_.folder, std::move(source), remote().variables()), std::move(target)};
  }

  [[nodiscard]] std::pair<Clone, Target> from_elsewhere() const {
    const auto& run = task_.wait_hooks.run;
    const auto server = remote();
    const bool is_relayed = task_.file_client != nullptr &&
                            server_ == github_["server_url"].string() &&
                            task_.input("ssh-key").empty();
    auto source = is_relayed
                      ? task_.file_client->source({"", repository_, token()}, task_.wait_hooks)
                      : std::make_unique<git::ServerSource>(server, run);
    auto target = task_.request.in_place ? Target() : source->resolve(task_.input("ref"));
    return {Clone(run, task_.folder, std::move(source), server.variables()), std::move(target)};
  }

  /// Returns the commit that has the user's files. For a pull request, the run's commit is a merge.
  [[nodiscard]] const std::string& working_tree() const {
    return sources_.head.empty() ? sources_.commit : sources_.head;
  }

  [[nodiscard]] bool recursive() const {
    return equals_ignoring_case(task_.input("submodules"), "recursive");
  }
  [[nodiscard]] int depth() const {
    const double given = expr::parse_number(task_.input("fetch-depth", "1"));
    return given >= 1 && given < 1e9 ? static_cast<int>(given) : 0;
  }

  [[nodiscard]] Target choose_target(const git::Source& source) const {
    const auto& run_ref = github_["ref"].string();
    const auto wanted = task_.input("ref", run_ref);
    const auto as_branch = cat(kBranchPrefix, without_prefix(wanted, kBranchPrefix));
    if (wanted == run_ref || wanted == github_["ref_name"].string())
      return {run_ref, sources_.commit};
    if (wanted == sources_.commit || wanted == "HEAD") return {"", sources_.commit};
    if (wanted == working_tree() || has(sources_.aliases, wanted))
      return {wanted.starts_with("refs/") ? wanted : "", working_tree()};
    if (has(sources_.aliases, as_branch)) return {as_branch, working_tree()};
    // A fetched ref of this name would be that of an earlier state, or of another pull request.
    if (const auto number = github_["event"]["number"].to_string();
        wanted == cat("refs/pull/", number, "/head") && !sources_.head.empty())
      return {wanted, sources_.head};

    const auto as_tag = wanted.starts_with("refs/") ? wanted : "refs/tags/" + wanted;
    const auto as_remote = cat(kRemotePrefix, without_prefix(wanted, kBranchPrefix));
    for (const auto& [ref, revision] :
         {Target{as_branch, as_remote}, {as_branch, as_branch}, {as_tag, as_tag}, {"", wanted}}) {
      if (auto object = source.find(revision); !object.empty()) return {ref, std::move(object)};
    }
    // The working tree stands for the pull request, whatever its payload calls it.
    const auto& head = github_["event"]["pull_request"]["head"];
    if (wanted == head["ref"].string()) return {as_branch, working_tree()};
    if (wanted == head["sha"].string()) return {"", working_tree()};
    if (wanted == github_["sha"].string()) return {"", sources_.commit};
    if (wanted.starts_with(cat("refs/pull/", github_["event"]["number"].to_string(), '/')))
      return {wanted, wanted.ends_with("/head") ? working_tree() : sources_.commit};
    if (auto target = source.resolve(wanted); !target.object.empty()) return target;
    throw Error(cat("your repository has no branch, tag or commit ", quote(wanted),
                    "; fetch it with git first"));
  }

  /// Returns the name that the target then has in the clone.
  [[nodiscard]] std::string fetch(const Clone& clone, const Target& target) const {
    const std::string all_tags = "+refs/tags/*:refs/tags/*";
    if (depth() == 0) {
      // Branches stand where GitHub has them, if that is known, and else where they stand here.
      // The target's object is asked for too, since git fails when no pattern matches.
      clone.fetch({cat('+', kBranchPrefix, "*:", kRemotePrefix, '*'), all_tags, target.object}, 0);
      if (is_own_)
        clone.fetch({cat('+', kRemotePrefix, "*:", kRemotePrefix, '*'),
                     cat('^', kRemotePrefix, "HEAD"), target.object},
                    0);
    } else if (task_.flag("fetch-tags", false)) {
      clone.fetch({all_tags, target.object}, depth());
    }
    std::string local = target.ref;
    if (local.starts_with(kBranchPrefix))
      local = cat(kRemotePrefix, local.substr(kBranchPrefix.size()));
    if (local.starts_with("refs/pull/")) local.insert(std::string_view("refs/").size(), "remotes/");
    clone.fetch({local.empty() ? target.object : cat('+', target.object, ':', local)}, depth());
    return local.empty() ? target.object : local;
  }

  void set_sparse_patterns(const Clone& clone) const {
    const auto patterns = words(task_.input("sparse-checkout"), "\n");
    if (patterns.empty()) return;
    clone.git().run({"sparse-checkout", "init",
                     task_.flag("sparse-checkout-cone-mode", true) ? "--cone" : "--no-cone"});
    Strings arguments = {"sparse-checkout", "set", "--"};
    arguments.insert(arguments.end(), patterns.begin(), patterns.end());
    clone.git().run(std::move(arguments));
  }

  void check_out_submodules(const Clone& parent) const {
    const auto listed = parent.ask_git(
        {"config", "--file", ".gitmodules", "--null", "--get-regexp", R"(^submodule\..*\.path$)"});
    for (const auto& entry : words(listed, {"\0", 1})) {
      const auto key = first_line(entry);
      const auto path = entry.substr(std::min(key.size() + 1, entry.size()));
      const auto staged = words(parent.ask_git({"ls-files", "--stage", "--", ":(literal)" + path}));
      const auto child = parent.child(path);
      if (staged.size() < 2 || staged[0] != "160000" || !is_directory(child.folder())) continue;
      // An earlier entry may have been checked out over this one's place, and have made it a link.
      if (real_path(child.folder()) != resolve_path(real_path(parent.folder()), path))
        throw Error(cat("the submodule ", quote(path), " lies behind a link"));
      parent.git().run({"submodule", "--quiet", "init", "--", path});
      const auto section = key.substr(0, key.rfind('.'));
      if (trim(parent.ask_git({"config", cat(section, ".update")})) == "none") continue;
      const bool is_present = child.source() != nullptr && !child.source()->find(staged[1]).empty();
      if (!is_present) task_.log.line(cat("Cloning the submodule ", path, " from its URL."));
      std::string url(trim(parent.git().run({"config", cat(section, ".url")})));
      if (!is_present && !may_use_any_url()) url = public_url(url);
      child.initialize(url, staged[1]);
      if (is_present) {
        child.fetch({staged[1]}, depth());
      } else {
        child.download(url, staged[1], depth());
      }
      child.git().run({"checkout", "--quiet", "--force", "--detach", staged[1]});
      if (task_.flag("lfs", false)) child.fill_in_large_files();
      if (recursive()) check_out_submodules(child);
    }
  }

  const CheckoutTask& task_;
  const protocol::Sources& sources_;
  const expr::Value& github_;
  std::string server_;
  std::string repository_;
  bool is_own_;
};

}  // namespace

std::string CheckoutTask::input(std::string_view name, std::string_view fallback) const {
  return actions::read_input(request.inputs, name, fallback);
}

bool CheckoutTask::flag(std::string_view name, bool fallback) const {
  return actions::read_flag(request.inputs, name, fallback);
}

StringMap check_out(const CheckoutTask& task) {
  return Checkout(task).run();
}

}  // namespace heddle::job
