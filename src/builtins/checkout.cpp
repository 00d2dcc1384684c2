#include "builtins/checkout.h"

#include "base/error.h"
#include "base/files.h"
#include "builtins/clone.h"

namespace heddle::builtins {
namespace {

constexpr std::string_view kBranchPrefix = "refs/heads/";
constexpr std::string_view kRemotePrefix = "refs/remotes/origin/";

/// What to check out. `ref` is a full name, or empty for a bare commit.
struct Target {
  std::string ref;
  std::string object;
};

class Checkout {
 public:
  explicit Checkout(const Invocation& step)
      : step_(step), workspace_(step.github["workspace"].string()) {}

  StringMap run() {
    refuse_what_is_missing();
    const auto folder = resolve_path(workspace_, step_.input("path", "."));
    if (!is_within(real_path(folder), real_path(workspace_))) {
      throw Error(cat("\"path\" must lie inside the workspace, and ", quote(folder), " does not"));
    }
    const Clone clone(step_, folder, step_.sources.repository);
    const Target target = choose_target(clone);
    if (!step_.workspace.bound.empty() && real_path(folder) == real_path(workspace_)) {
      if (target.object != step_.sources.commit)
        throw Error("with --bind, another \"ref\" would replace your files; give it a \"path\"");
      step_.log("With --bind, the working tree is the checkout.");
      return {{"ref", target.ref}, {"commit", target.object}};
    }
    prepare(clone);
    const auto local_ref = fetch(clone, target);
    set_sparse_patterns(clone);
    if (target.ref.starts_with(kBranchPrefix)) {
      clone.git({"checkout", "--quiet", "--force", "-B", target.ref.substr(kBranchPrefix.size()),
                 local_ref});
    } else {
      clone.git({"checkout", "--quiet", "--force", "--detach", local_ref});
    }
    if (flag("submodules", false) || recursive()) check_out_submodules(clone);
    const auto commit = target.object == step_.sources.commit
                            ? target.object
                            : std::string(trim(clone.git({"rev-parse", "HEAD"})));
    step_.log(
        cat("Checked out ", commit.substr(0, 12), target.ref.empty() ? "" : " as ", target.ref));
    return {{"ref", target.ref}, {"commit", commit}};
  }

 private:
  [[nodiscard]] bool flag(std::string_view name, bool fallback) const {
    return equals_ignoring_case(step_.input(name, fallback ? "true" : "false"), "true");
  }
  [[nodiscard]] bool recursive() const {
    return equals_ignoring_case(step_.input("submodules"), "recursive");
  }
  [[nodiscard]] int depth() const {
    const double given = expr::parse_number(step_.input("fetch-depth", "1"));
    return given >= 1 && given < 1e9 ? static_cast<int>(given) : 0;
  }

  void refuse_what_is_missing() const {
    const auto& own = step_.github["repository"].string();
    if (const auto wanted = step_.input("repository", own); !equals_ignoring_case(wanted, own)) {
      throw Error(cat("checking out another repository (", quote(wanted),
                      ") is not supported yet; leave the step out with --skip-step"));
    }
    if (flag("lfs", false)) throw Error("the input \"lfs\" is not supported yet");
  }

  [[nodiscard]] Target choose_target(const Clone& clone) const {
    const auto& run_ref = step_.github["ref"].string();
    const auto wanted = step_.input("ref", run_ref);
    const auto as_branch = cat(kBranchPrefix, without_prefix(wanted, kBranchPrefix));
    if (wanted == run_ref || wanted == step_.github["ref_name"].string())
      return {run_ref, step_.sources.commit};
    if (wanted == step_.sources.commit || has(step_.sources.aliases, wanted))
      return {wanted.starts_with("refs/") ? wanted : "", step_.sources.commit};
    if (has(step_.sources.aliases, as_branch)) return {as_branch, step_.sources.commit};

    const auto as_tag = wanted.starts_with("refs/") ? wanted : "refs/tags/" + wanted;
    const auto as_remote = cat(kRemotePrefix, without_prefix(wanted, kBranchPrefix));
    for (const auto& [ref, revision] :
         {Target{as_branch, as_remote}, {as_branch, as_branch}, {as_tag, as_tag}, {"", wanted}}) {
      if (auto object = clone.find_in_source(revision); !object.empty())
        return {ref, std::move(object)};
    }
    // The working tree stands for the pull request, whatever its payload calls it.
    const auto& head = step_.github["event"]["pull_request"]["head"];
    if (wanted == head["ref"].string()) return {as_branch, step_.sources.commit};
    if (wanted == head["sha"].string() || wanted == step_.github["sha"].string())
      return {"", step_.sources.commit};
    if (wanted.starts_with(cat("refs/pull/", step_.github["event"]["number"].to_string(), '/')))
      return {wanted, step_.sources.commit};
    throw Error(cat("your repository has no branch, tag or commit ", quote(wanted),
                    "; fetch it with git first"));
  }

  void prepare(const Clone& clone) const {
    const auto marker = clone.folder() + "/.git/heddle-checkout";
    if (!exists(marker)) {
      const auto content = list_directory(clone.folder());
      if (!content.empty() && !step_.workspace.bound.empty()) {
        throw Error(cat("with --bind, this checkout would replace your files in ",
                        quote(clone.folder()), "; run without --bind"));
      }
      for (const auto& name : content) remove_tree(resolve_path(clone.folder(), name));
      clone.initialize(
          cat(step_.github["server_url"].string(), '/', step_.github["repository"].string()));
      write_file(marker, "");
    } else if (flag("clean", true) && !step_.workspace.reuse && step_.workspace.bound.empty()) {
      clone.git({"clean", "--quiet", "-ffdx"});
    }
  }

  /// Returns the name that the target then has in the clone.
  [[nodiscard]] std::string fetch(const Clone& clone, const Target& target) const {
    const std::string all_tags = "+refs/tags/*:refs/tags/*";
    if (depth() == 0) {
      // Branches stand where GitHub has them, if that is known, and else where they stand here.
      // The target's object is asked for too, since git fails when no pattern matches.
      clone.fetch({cat('+', kBranchPrefix, "*:", kRemotePrefix, '*'), all_tags, target.object}, 0);
      clone.fetch({cat('+', kRemotePrefix, "*:", kRemotePrefix, '*'),
                   cat('^', kRemotePrefix, "HEAD"), target.object},
                  0);
    } else if (flag("fetch-tags", false)) {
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
    const auto patterns = words(step_.input("sparse-checkout"), "\n");
    if (patterns.empty()) {
      if (exists(clone.folder() + "/.git/info/sparse-checkout"))
        clone.git({"sparse-checkout", "disable"});
      return;
    }
    clone.git({"sparse-checkout", "init",
               flag("sparse-checkout-cone-mode", true) ? "--cone" : "--no-cone"});
    Strings arguments = {"sparse-checkout", "set", "--"};
    arguments.insert(arguments.end(), patterns.begin(), patterns.end());
    clone.git(std::move(arguments));
  }

  void check_out_submodules(const Clone& parent) const {
    const auto listed = parent.ask_git(
        {"config", "--file", ".gitmodules", "--null", "--get-regexp", R"(^submodule\..*\.path$)"});
    for (const auto& entry : words(listed, {"\0", 1})) {
      const auto key = first_line(entry);
      const auto path = entry.substr(std::min(key.size() + 1, entry.size()));
      const auto staged = words(parent.ask_git({"ls-files", "--stage", "--", ":(literal)" + path}));
      const Clone child(step_, resolve_path(parent.folder(), path),
                        resolve_path(parent.source(), path));
      if (staged.size() < 2 || staged[0] != "160000" || !is_directory(child.folder())) continue;
      parent.git({"submodule", "--quiet", "init", "--", path});
      if (!exists(child.source() + "/.git") || child.find_in_source(staged[1]).empty()) {
        download_submodule(parent, path);
        continue;
      }
      child.initialize(
          std::string(trim(parent.git({"config", cat(key.substr(0, key.rfind('.')), ".url")}))));
      child.fetch({staged[1]}, depth());
      child.git({"checkout", "--quiet", "--force", "--detach", staged[1]});
      if (recursive()) check_out_submodules(child);
    }
  }

  void download_submodule(const Clone& parent, const std::string& path) const {
    step_.log(
        cat("The submodule ", path, " is not in your working tree; cloning it from its URL."));
    Strings arguments = {"submodule", "update", "--init", "--force"};
    if (depth() > 0) arguments.push_back(cat("--depth=", depth()));
    if (recursive()) arguments.emplace_back("--recursive");
    arguments.insert(arguments.end(), {"--", path});
    parent.git(std::move(arguments));
  }

  const Invocation& step_;
  std::string workspace_;
};

}  // namespace

const Builtin& checkout_action() {
  static constexpr Builtin kCheckout = {
      "repository ref path clean fetch-depth fetch-tags lfs submodules sparse-checkout "
      "sparse-checkout-cone-mode filter show-progress set-safe-directory github-server-url token "
      "persist-credentials ssh-key ssh-known-hosts ssh-strict ssh-user",
      [](const Invocation& step) { return Checkout(step).run(); }};
  return kCheckout;
}

}  // namespace heddle::builtins
