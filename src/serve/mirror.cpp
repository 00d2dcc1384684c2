#include "serve/mirror.h"

#include <algorithm>

#include "base/clock.h"
#include "base/files.h"
#include "base/units.h"
#include "downloads/remote.h"
#include "serve/inbox.h"

namespace heddle::serve {
namespace {

constexpr std::string_view kHeads = "refs/heads/";
constexpr std::string_view kTracking = "refs/remotes/origin/";
constexpr const char* kDefaultBranchFile = "/.git/heddle-default-branch";
/// A first fetch can be large. One that stalls ends much sooner.
constexpr double kLongestFetch = 3600;
constexpr double kStaleLockSeconds = 60;
/// Of all workflows together.
constexpr std::size_t kMostExported = 32 * kMebibyte;

Strings fetch_arguments(const std::string& url, const Strings& refspecs) {
  auto arguments = words(
      "-c maintenance.auto=false -c gc.auto=0 -c http.lowSpeedLimit=1 -c http.lowSpeedTime=60 "
      "fetch --quiet --prune --no-tags --no-recurse-submodules --");
  arguments.push_back(url);
  arguments.insert(arguments.end(), refspecs.begin(), refspecs.end());
  return arguments;
}

/// git leaves its lock on a ref when it is killed, and then names that file.
void remove_stale_lock(const std::string& complaint, const std::string& root) {
  constexpr std::string_view kBefore = "Unable to create '";
  const auto begin = complaint.find(kBefore);
  const auto end = complaint.find(".lock': File exists", begin);
  if (end == std::string::npos) return;
  const auto path = resolve_path(
      root, complaint.substr(begin + kBefore.size(), end - begin - kBefore.size()) + ".lock");
  if (is_within(real_path(path), real_path(root)) &&
      wall_time() - time_written(path) > kStaleLockSeconds)
    remove_tree(path);
}

bool is_exported(std::string_view path) {
  const auto name = without_prefix(path, ".github/workflows/");
  return path == ".github/heddle.yml" ||
         (!contains(name, "/") && (name.ends_with(".yml") || name.ends_with(".yaml")));
}

}  // namespace

bool is_ref_name(std::string_view name) {
  return !name.empty() && name.size() <= 1024 && name[0] != '-' && !contains(name, "..") &&
         !contains(name, "@{") && std::ranges::none_of(name, [](char c) {
           return static_cast<unsigned char>(c) <= ' ' || contains("~^:?*[\\\x7f", {&c, 1});
         });
}

Mirror::Mirror(const config::ServeSettings& settings, const config::ServedRepository& repository)
    : root_(cat(serve_folder(), "/repositories/", ascii_lower(repository.name))),
      url_(settings.url_of(repository)),
      server_(settings.server_url()),
      git_(root_, {{"GIT_TERMINAL_PROMPT", "0"}, {"LC_ALL", "C"}}) {}

Fd Mirror::lock() const {
  make_directories(root_, kPrivateFolder);
  Fd held = lock_file(root_ + "/lock");
  if (!is_directory(root_ + "/.git/objects/pack"))
    git_.run({"-c", "init.defaultBranch=main", "init", "--quiet", "--template="});
  return held;
}

std::string Mirror::ask_remote(const std::string& token, Strings arguments) const {
  auto command = git_.command(std::move(arguments));
  if (!token.empty()) downloads::present_token(command.environment, server_, token);
  const auto result = capture_within(command, kLongestFetch, give_up);
  if (result && result->exit_code == 0) return result->out;
  auto complaint = result ? result->err : "it takes too long";
  remove_stale_lock(complaint, root_);
  // A URL can hold a password.
  if (contains(url_, "@")) complaint = replace_all(complaint, url_, "the remote");
  throw Unreachable("cannot fetch: " + printable(first_line(trim(complaint))));
}

void Mirror::fetch(const std::string& token, int pull_request) const {
  const Fd held = lock();
  Strings refspecs = {cat('+', kHeads, "*:", kTracking, '*'), "+refs/tags/*:refs/tags/*"};
  if (pull_request != 0)
    refspecs.push_back(cat("+refs/pull/", pull_request, "/*:refs/pull/", pull_request, "/*"));
  static_cast<void>(ask_remote(token, fetch_arguments(url_, refspecs)));
}

bool Mirror::fetch_commit(const std::string& token, const std::string& commit) const {
  try {
    static_cast<void>(ask_remote(token, fetch_arguments(url_, {commit})));
  } catch (const Unreachable&) {
    return false;
  }
  return !commit_of(commit).empty();
}

void Mirror::learn_default_branch(const std::string& token) const {
  for (const auto& line :
       words(ask_remote(token, {"ls-remote", "--symref", "--", url_, "HEAD"}), "\n")) {
    const auto parts = words(line, " \t");
    if (parts.size() != 3 || !parts[1].starts_with(kHeads)) continue;
    const auto name = without_prefix(parts[1], kHeads);
    if (name != read_attribute(root_ + kDefaultBranchFile))
      write_durably(root_ + kDefaultBranchFile, name);
  }
}

void Mirror::tidy() const {
  static_cast<void>(capture_within(git_.command(words("-c gc.autoDetach=false gc --auto --quiet")),
                                   kLongestFetch, give_up));
}

std::string Mirror::default_branch() const {
  if (auto name = read_attribute(root_ + kDefaultBranchFile); !name.empty()) return name;
  for (const char* usual : {"main", "master"}) {
    if (!commit_of(cat(kHeads, usual)).empty()) return usual;
  }
  if (!is_directory(root_ + "/.git/objects/pack")) return {};
  auto branches = refs();
  std::erase_if(branches, [](const auto& ref) { return !ref.first.starts_with(kHeads); });
  return std::string(branches.size() == 1 ? without_prefix(branches.begin()->first, kHeads) : "");
}

StringMap Mirror::refs() const {
  StringMap refs;
  for (const auto& line : words(git_.run({"for-each-ref", "--format=%(refname) %(objectname)",
                                          std::string(kTracking), "refs/tags/"}),
                                "\n")) {
    const auto parts = words(line);
    refs[parts[0].starts_with(kTracking) ? cat(kHeads, without_prefix(parts[0], kTracking))
                                         : parts[0]] = parts.at(1);
  }
  return refs;
}

std::string Mirror::commit_of(const std::string& name) const {
  if (!is_ref_name(name) || !is_directory(root_ + "/.git/objects/pack")) return {};
  return git_.commit_of(name.starts_with(kHeads) ? cat(kTracking, without_prefix(name, kHeads))
                                                 : name);
}

std::string Mirror::merge(int pull_request, const std::string& base,
                          const std::string& head) const {
  // The remote makes its merge some time after a push, and may by now have one of a later push.
  if (auto theirs = commit_of(cat("refs/pull/", pull_request, "/merge"));
      !theirs.empty() && git_.commit_of(theirs + "^2") == head)
    return theirs;
  const auto tip = commit_of(cat(kHeads, base));
  if (tip.empty()) throw Unmergeable(cat("the remote has no branch ", quote(base)));
  const auto merged =
      capture(git_.command({"merge-tree", "--write-tree", "--no-messages", tip, head}));
  if (merged.exit_code == 1)
    throw Unmergeable(
        cat("the pull request conflicts with ", printable(base), ", so nothing can run"));
  if (merged.exit_code != 0)
    throw Unmergeable(cat("cannot merge the pull request, which needs git 2.38 or later: ",
                          printable(first_line(merged.err))));
  auto commit =
      git_.line({"-c", "user.name=heddle", "-c", "user.email=heddle@localhost", "commit-tree",
                 "--no-gpg-sign", "-p", tip, "-p", head, "-m", cat("Merge ", head, " into ", tip),
                 std::string(first_line(merged.out))});
  git_.run({"update-ref", cat("refs/heddle/merges/", pull_request), commit});
  return commit;
}

void Mirror::export_workflows(const std::string& commit, const std::string& folder) const {
  remove_tree(folder);
  make_directories(folder + "/.github/workflows", kPrivateFolder);
  Strings paths;
  std::string objects;
  std::size_t total = 0;
  for (const auto& record :
       sources::split_records(git_.run({"ls-tree", "-z", "--long", commit, "--",
                                        ".github/heddle.yml", ".github/workflows/"}))) {
    const auto tab = record.find('\t');
    const auto fields = words(record.substr(0, tab));
    if (fields.size() != 4 || !fields[0].starts_with("100") || !is_exported(record.substr(tab + 1)))
      continue;
    total += parse_unsigned(fields[3]).value_or(0);
    if (total > kMostExported)
      throw Error(cat("the workflows have more than ", format_bytes(kMostExported)));
    paths.push_back(record.substr(tab + 1));
    objects += fields[2] + '\n';
  }
  const auto output = git_.run({"cat-file", "--batch=%(objectsize)"}, objects);
  std::string_view rest = output;
  for (const auto& path : paths) {
    const auto header = first_line(rest);
    const auto size = parse_unsigned(header);
    if (!size || header.size() + *size + 2 > rest.size())
      throw Error("git cannot read " + quote(path));
    write_file(cat(folder, '/', path), rest.substr(header.size() + 1, *size));
    rest.remove_prefix(header.size() + *size + 2);
  }
}

}  // namespace heddle::serve
