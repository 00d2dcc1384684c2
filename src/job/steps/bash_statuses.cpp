#include "job/steps/bash_statuses.h"

#include <unistd.h>

#include <algorithm>

#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::job {
namespace {

constexpr std::size_t kMostRecordBytes = 256 * kMebibyte;

/// The DEBUG trap runs before each command, when PIPESTATUS is still that of the one before. The
/// RETURN and EXIT traps are only there to give it a turn after a function's or shell's last
/// command. A record ends with a zero byte, and its fields with \37.
constexpr std::string_view kTraps = R"bash(
# A bash that a test has started is left alone, since that test judges what dies in it.
if [[ $PPID == "$__heddle_step" || $$ == "${HEDDLE_WATCHED_SHELL-}" ||
      ($PPID == "${HEDDLE_WATCHED_SHELL-}" && /proc/$PPID/exe -ef /proc/$$/exe) ]]; then
  __heddle_commands=('') __heddle_last='' __heddle_statuses='0 ' __heddle_trapped=''
  __heddle_write() {
    if [[ -e $__heddle_records ]]; then
      { builtin printf '%s\37' "$@"; builtin printf '\0'; } >> "$__heddle_records" || :
    fi
  }
  # Gives the DEBUG trap a turn after this subshell's last command.
  __heddle_watch_exit() {
    if [[ $__heddle_trapped != "$BASHPID" ]]; then
      __heddle_trapped=$BASHPID
      trap '{ : "$_"; } 2>/dev/null' EXIT
    fi
  }
  # With that trap, `(server) &` would not become the server. Such a subshell ignores SIGINT.
  __heddle_is_waited_for() {
    local __heddle_line
    while read -r __heddle_line; do
      if [[ $__heddle_line == SigIgn:* ]]; then [[ $__heddle_line != *[2367abef] ]]; return; fi
    done < "/proc/$BASHPID/status"
  }
  # Puts in the variables that may name a runner, as in `for each in *_tests; do "$each"; done`.
  __heddle_expand() {
    local __heddle_rest=$__heddle_command __heddle_name
    while [[ $__heddle_rest == *\$* ]]; do
      __heddle_rest=${__heddle_rest#*\$}
      __heddle_name=${__heddle_rest#\{}
      __heddle_name=${__heddle_name%%[!a-zA-Z0-9_]*}
      if [[ $__heddle_name == [a-zA-Z]* && ${!__heddle_name-} == *[Tt]est* ]]; then
        __heddle_command=${__heddle_command/"\${$__heddle_name}"/"${!__heddle_name}"}
        __heddle_command=${__heddle_command/"\$$__heddle_name"/"${!__heddle_name}"}
      fi
    done
  }
  # The arguments are PIPESTATUS and then $_, which a call sets to its last argument.
  __heddle_note() {
    local __heddle_is_direct=0 __heddle_now __heddle_command=${BASH_COMMAND:0:1000}
    builtin printf -v __heddle_now '%s ' "${@:1:$#-1}"
    set -- "$__heddle_now"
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
    case $__heddle_command in \$* | \"\$* | ./*\$* | \"./*\$* | timeout\ *\$*) __heddle_expand ;; esac
    __heddle_commands+=("$__heddle_command")
    if [[ ${HEDDLE_WATCHED_SHELL-} != "$BASHPID" ]]; then export HEDDLE_WATCHED_SHELL=$BASHPID; fi
    # bash has chosen to replace a subshell by its last command before that command's DEBUG trap.
    case $__heddle_command in cd\ * | pushd\ * | export\ * | source\ * | .\ * | set\ * | *[Tt]est*)
      if [[ $BASHPID != "$$" ]] && __heddle_is_waited_for; then __heddle_watch_exit; fi ;;
    esac
    case $__heddle_command in
      trap\ *)
        __heddle_trapped=$BASHPID
        # With -T, the script's own trap would reach other functions than the one that sets it.
        if [[ $BASH_COMMAND == *RETURN* ]]; then set +T; fi ;;
      test\ * | \[*) ;;
      tee | tee\ * | tail | tail\ * | head | head\ * | cat | cat\ * | ts | ts\ * | sort | sort\ * | \
        grep\ * | sed\ * | awk\ * | cut\ * | tr\ *)
        __heddle_watch_exit ;;
      *[Tt]est* | *kill*)
        # heddle has read the redirections of the step's own script, and of no other.
        if [[ ${BASH_SOURCE[1]-} == "$__heddle_script"* && -p /dev/stdout &&
              /dev/stdout -ef /proc/$$/fd/1 ]]; then
          __heddle_is_direct=1
        fi
        __heddle_write started "$__heddle_is_direct" "$__heddle_command" ;;
    esac
    return 0
  }
  if [[ $- != *c* ]]; then __heddle_watch_exit; fi
  set -T
  trap '{ : "$_"; } 2>/dev/null' RETURN
  trap '{ __heddle_note "${PIPESTATUS[@]}" "$_"; } 2>/dev/null' DEBUG
fi
)bash";

}  // namespace

BashStatuses::BashStatuses(const std::string& prefix, StringMap& environment)
    : records_(prefix + "_statuses"), traps_(prefix + "_traps.sh") {
  // The user's own BASH_ENV may be this file of an earlier step, which must then change nothing.
  auto script =
      cat("[[ ${__heddle_records-} ]] || __heddle_records=", shell_quote(records_),
          " __heddle_script=", shell_quote(prefix), " __heddle_step=", ::getpid(), kTraps);
  // bash expands this variable as if it stood in double quotes.
  if (const auto own = lookup(environment, "BASH_ENV"); !own.empty()) {
    script += cat("eval ", shell_quote(cat("__heddle_own=\"", replace_all(own, "\"", "\\\""), '"')),
                  "\nif [[ -e $__heddle_own ]]; then . \"$__heddle_own\"; fi\n");
  }
  write_file(records_, "");
  // This file stays, for a script that copies its variables to GITHUB_ENV.
  write_file(environment["BASH_ENV"] = traps_, script);
}

std::string BashStatuses::prologue_for(const Strings& command_line) const {
  const auto logs_in = [](const std::string& word) {
    return word == "--login" || (word.starts_with('-') && word[1] != '-' && contains(word, "l"));
  };
  if (file_name(command_line.at(0)) != "bash" || std::ranges::none_of(command_line, logs_in))
    return {};
  return cat("[[ ${__heddle_records-} ]] || . ", shell_quote(traps_), "; ");
}

BashStatuses::~BashStatuses() {
  ::unlink(records_.c_str());
}

void BashStatuses::read_into(results::RunnerCrashes& deaths) const {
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

}  // namespace heddle::job
