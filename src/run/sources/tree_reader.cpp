#include "run/sources/tree_reader.h"

#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "support/base/digest.h"
#include "support/git/git_variables.h"
#include "support/os/files.h"

namespace heddle::sources {
namespace {

/// Returns whether the file system of `root` keeps the executable bit of each file.
bool keeps_file_modes(const std::string& root) {
  // FAT, exFAT, NTFS (two drivers), FUSE, SMB (two versions), 9P and VirtualBox's shared folders.
  constexpr std::array<unsigned, 9> kDoubtful = {0x4d44,     0x2011bab0, 0x5346544e,
                                                 0x7366746e, 0x65735546, 0xff534d42,
                                                 0xfe534d42, 0x01021997, 0x786f4256};
  struct statfs system{};
  if (::statfs(root.c_str(), &system) != 0 ||
      std::ranges::find(kDoubtful, static_cast<unsigned>(system.f_type)) != kDoubtful.end())
    return false;
  // A tree that was copied from such a system has the bit on every file, also on git's own.
  struct stat own{};
  const auto own_file = root + (is_file(root + "/.git") ? "/.git" : "/.git/description");
  return ::stat(own_file.c_str(), &own) != 0 || (own.st_mode & S_IXUSR) == 0;
}

/// Returns a shell script that runs the filter `command` in a sandbox. git replaces "%f" in it by a
/// file's name, so the command lies in a here-document, where no quoting can go wrong.
std::string confined_filter(const std::string& command, const protocol::JobPolicy& policy) {
  const auto end = random_token();
  return cat("filter=$(cat <<'", end, "'\n", command, '\n', end, "\n)\n", R"(
hidden=/run
case $PWD:$PATH in /run/* | *:/run/*) hidden=/run/user ;; esac
set -- bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs "$hidden" --ro-bind "$PWD" "$PWD" \
  --bind "$HEDDLE_FILTER_FOLDER" "$HEDDLE_FILTER_FOLDER" --setenv TMPDIR "$HEDDLE_FILTER_FOLDER" \
  --unshare-pid --unshare-ipc --unshare-net --new-session --die-with-parent --cap-drop ALL
if "$@" true </dev/null 2>/dev/null; then exec "$@" sh -c "$filter"; fi
)",
             !policy.unconfined
                 ? "echo 'heddle: the filters of an untrusted tree need the sandbox' >&2; exit 1"
                 : R"(exec sh -c "$filter")");
}

}  // namespace

git::Git TreeReader::git(const std::string& root, const StringMap& settings) {
  StringMap forced = {{"core.ignoreStat", "false"},        {"core.trustctime", "true"},
                      {"core.checkStat", "default"},       {"core.untrackedCache", "false"},
                      {"core.splitIndex", "false"},        {"core.safecrlf", "false"},
                      {"status.submoduleSummary", "false"}};
  if (settings.contains("core.filemode") && !is_true_for_git(lookup(settings, "core.filemode")) &&
      keeps_file_modes(root))
    forced["core.fileMode"] = "true";
  if (is_true_for_git(lookup(settings, "core.ignorecase")) && !exists(root + "/.GIT"))
    forced["core.ignoreCase"] = "false";

  StringMap variables;
  for (const auto& [key, command] : settings) {
    if (!key.starts_with("filter.") || command.empty() ||
        (!key.ends_with(".clean") && !key.ends_with(".process")))
      continue;
    forced[key] = confined_filter(command, policy_);
    forced["lfs.storage"] = folder() + "/lfs";
    variables["HEDDLE_FILTER_FOLDER"] = folder();
  }
  return git::Git::read_only(root, variables).with_settings(forced);
}

const std::string& TreeReader::folder() {
  if (!folder_) folder_ = std::make_unique<git::RunFolder>(cache_directory());
  return folder_->path();
}

Strings list_settings_arguments() {
  return {"config", "--null", "--list"};
}

StringMap settings_in(const std::string& root) {
  return parse_git_settings(git::Git(root).run(list_settings_arguments()));
}

}  // namespace heddle::sources
