#include "worker/bash_statuses.h"

#include <unistd.h>

#include "base/files.h"
#include "base/units.h"

namespace heddle::worker {
namespace {

constexpr std::size_t kMostRecordBytes = 256 * kMebibyte;

/// The DEBUG trap runs before each command, when PIPESTATUS is still that of the one before. The
/// RETURN and EXIT traps are only there to give it a turn after a function's or shell's last
/// command. A record ends with a zero byte, and its fields with \37.
constexpr std::string_view kTraps = R"bash(
# A bash that a test has started is left alone, since that test judges what dies in it.
if [[ $PPID == "$__heddle_step" || $$ == "${HEDDLE_WATCHED_SHELL-}" ||
      ($PPID == "${HEDDLE_WATCHED_SHELL-}" && /proc/$PPID/exe -ef /proc/$$/exe) ]]; then
  __heddle_commands=('') __heddle_last='' __heddle_statuses=0 __heddle_trapped=''
  __heddle_write() {
    if [[ -e $__heddle_records ]]; then
      { builtin printf '%s\37' "$@"; builtin printf '\0'; } >> "$__heddle_records" || :
    fi
  }
  # The arguments are PIPESTATUS and then $_, which a call sets to its last argument.
  __heddle_note() {
    local IFS=' ' __heddle_is_direct=0
    set -- "${*:1:$#-1}"
    if [[ $1 != "$__heddle_statuses" ]]; then
      __heddle_statuses=$1
      if [[ $1 == *1[2-5][0-9]* || ($1 == *[1-9]* && ${__heddle_commands[*]} == *[Tt]est*) ]]; then
        __heddle_write ended "$1" "${__heddle_commands[@]}"
      fi
    fi
    if ((${#__heddle_commands[@]} == 6)); then __heddle_commands=("${__heddle_commands[@]:1}"); fi
    # Inside a trap, BASH_COMMAND stays what it was before.
    if [[ $BASH_COMMAND == "$__heddle_last" ]]; then __heddle_commands+=(''); return 0; fi
    __heddle_last=$BASH_COMMAND
    __heddle_commands+=("${BASH_COMMAND:0:1000}")
    if [[ ${HEDDLE_WATCHED_SHELL-} != "$BASHPID" ]]; then export HEDDLE_WATCHED_SHELL=$BASHPID; fi
    case $BASH_COMMAND in
      trap\ *)
        __heddle_trapped=$BASHPID
        # With -T, the script's own trap would reach other functions than the one that sets it.
        if [[ $BASH_COMMAND == *RETURN* ]]; then set +T; fi ;;
      test\ * | \[*) ;;
      # Not every subshell gets this trap, since it keeps `(server) &` from becoming the server.
      tee | tee\ * | tail | tail\ * | head | head\ * | grep\ * | cat | ts)
        if [[ $__heddle_trapped != "$BASHPID" ]]; then
          __heddle_trapped=$BASHPID
          trap '{ : "$_"; } 2>/dev/null' EXIT
        fi ;;
      *[Tt]est* | *kill*)
        if [[ $PPID == "$__heddle_step" && -p /dev/stdout && /dev/stdout -ef /proc/$$/fd/1 ]]; then
          __heddle_is_direct=1
        fi
        __heddle_write started "$__heddle_is_direct" "${BASH_COMMAND:0:1000}" ;;
    esac
    return 0
  }
  if [[ $- != *c* ]]; then
    __heddle_trapped=$BASHPID
    trap '{ : "$_"; } 2>/dev/null' EXIT
  fi
  set -T
  trap '{ : "$_"; } 2>/dev/null' RETURN
  trap '{ __heddle_note "${PIPESTATUS[@]}" "$_"; } 2>/dev/null' DEBUG
fi
)bash";

}  // namespace

BashStatuses::BashStatuses(const std::string& prefix, StringMap& environment)
    : records_(prefix + "_statuses") {
  auto script =
      cat("__heddle_records=", shell_quote(records_), " __heddle_step=", ::getpid(), kTraps);
  // bash expands this variable as if it stood in double quotes.
  if (const auto own = lookup(environment, "BASH_ENV"); !own.empty()) {
    script += cat("eval ", shell_quote(cat("__heddle_own=\"", replace_all(own, "\"", "\\\""), '"')),
                  "\nif [[ -e $__heddle_own ]]; then . \"$__heddle_own\"; fi\n");
  }
  write_file(records_, "");
  // This file stays, for a script that copies its variables to GITHUB_ENV.
  write_file(environment["BASH_ENV"] = prefix + "_traps.sh", script);
}

BashStatuses::~BashStatuses() {
  ::unlink(records_.c_str());
}

void BashStatuses::read_into(results::LostDeaths& deaths) const {
  if (!is_file(records_)) return;
  for (const auto& record : split(read_file(records_, kMostRecordBytes), '\0')) {
    const auto fields = split(record, '\37');
    if (fields.size() < 4) continue;
    if (fields[0] == "started") deaths.note_start(fields[2], fields[1] == "1");
    if (fields[0] != "ended") continue;
    std::vector<int> statuses;
    for (const auto& status : words(fields[1]))
      statuses.push_back(static_cast<int>(parse_unsigned(status).value_or(0) % 256));
    deaths.note_statuses(statuses, {fields.begin() + 2, fields.end() - 1});
  }
}

}  // namespace heddle::worker
