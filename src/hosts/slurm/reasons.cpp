// The names and wordings are those of Slurm 22.05 to 26.05: job_state_reason.c, slurm_errno.c, and
// the texts that slurmctld puts in place of a reason.

#include "hosts/slurm/reasons.h"

#include <algorithm>
#include <array>
#include <span>

#include "support/base/text.h"

namespace heddle::hosts {
namespace {

using Ends = SlurmReason::Ends;
using Excess = SlurmReason::Excess;

/// A rule for interpreting Slurm's text. The first rule in a list that matches is used.
struct ReasonRule {
  /// The substrings that make the rule match, separated by "|".
  std::string_view signs;
  Ends ends;
  /// "@" stands for the path of the settings.
  std::string_view advice;
  Excess excess = Excess::nothing;
};
using ReasonRules = std::span<const ReasonRule>;

constexpr std::string_view kShorterTime =
    "the job asks for more time than is allowed; lower its timeout-minutes, or choose another "
    "--qos or --partition in @.args";
constexpr std::string_view kOtherAccount =
    "add an --account that may use this partition to @.args; \"sacctmgr show associations "
    "user=$USER\" lists yours";
constexpr std::string_view kOtherQos =
    "add a --qos that you may use in this partition to @.args; \"sacctmgr show associations "
    "user=$USER\" lists yours";
constexpr std::string_view kNoSuchNode =
    "no node that the job may use has what it asks for; compare its labels, @.gres and @.args with "
    "\"sinfo -o '%P %G %c %m %f'\"";

/// The rules for accounting limits, which have the same names for pending and for refused jobs.
constexpr auto kLimitRules = std::to_array<ReasonRule>({
    {"MaxWallDurationPerJob|AssociationTimeLimit|QOSTimeLimit", Ends::never, kShorterTime,
     Excess::time},
    {"MinutesPerJob", Ends::never, kShorterTime},
    {"PerJob|PerNode|MaxMemPerLimit", Ends::never,
     "the job asks for more than one job may have; ask for less in its labels or @.args, or choose "
     "another --qos there"},
    {"QOSMin", Ends::never,
     "its QOS takes no job this small, such as one without a GPU; ask for more in its labels or "
     "@.args, or choose another --qos or --partition there"},
    {"GrpSubmit|MaxSubmitJobsPerAccount", Ends::maybe,
     "your account or QOS has as many jobs as it may; if it has none, it may not submit, so choose "
     "another --account or --qos in @.args"},
    {"MaxSubmit", Ends::with_own_jobs,
     "you may not submit with this account or QOS; add the right --account or --qos to @.args"},
    {"PerUser|AssocMaxJobs|RunMinsPerUser", Ends::with_own_jobs,
     "the job alone is more than you may have at once; ask for less in its labels, timeout-minutes "
     "or @.args, or choose another --account or --qos there"},
    {"RunMinutes|PerAccount", Ends::maybe,
     "the jobs of your account or QOS have reached a limit; if none is running, this one alone is "
     "over it, so ask for less in its labels, timeout-minutes or @.args"},
    {"Minutes|GrpWall", Ends::with_own_jobs,
     "what is left of the budget of your account or QOS does not cover the job; lower its "
     "timeout-minutes, choose another --account in @.args, or ask the site for more"},
    {"Grp|AssociationJobLimit|AssociationResourceLimit|QOSJobLimit|QOSResourceLimit|"
     "AccountingPolicy",
     Ends::maybe,
     "the jobs of your account or QOS have reached a limit; if none is running, this one alone is "
     "over it, so ask for less in its labels or @.args, or choose another --account there"},
});

constexpr auto kPendingRules = std::to_array<ReasonRule>({
    {"PartitionTimeLimit", Ends::never, kShorterTime},
    // Until its scheduler has looked at the job, Slurm reports any partition limit under this name.
    {"PartitionConfig", Ends::never,
     "the job asks for more time, CPUs or memory than its partition allows; lower its "
     "timeout-minutes, or ask for less in @.args",
     Excess::cpus},
    {"PartitionNodeLimit|BadConstraints", Ends::never, kNoSuchNode, Excess::cpus},
    {"InvalidAccount|AccountNotAllowed|account not permitted|account not known|not in group",
     Ends::never, kOtherAccount},
    {"InvalidQOS|QOSNotAllowed|QOS not permitted|QOS not known", Ends::never, kOtherQos},
    {"DependencyNeverSatisfied|DeadLine", Ends::never,
     "correct the --dependency or --deadline in @.args"},
    {"ReservationDeleted|ReservationInvalid|was deleted|is invalid", Ends::never,
     "correct the --reservation in @.args"},
    {"JobHoldMaxRequeue|requeued held|in held state", Ends::never,
     "Slurm could not start the job on its node; tell the cluster's administrators"},
    {"JobHeldUser", Ends::maybe, "\"scontrol release\" with its number lets it go on"},
    {"JobHeldAdmin", Ends::maybe, "only an administrator can release it"},
    {"PartitionDown|PartitionInactive", Ends::maybe,
     "the partition is closed; wait for an administrator to open it, or change @.partition"},
    {"Reserved for maintenance", Ends::maybe,
     "the job would run into a maintenance; with a lower timeout-minutes it may start before that"},
    {"ReqNodeNotAvail|NodeDown|DOWN, DRAINED", Ends::maybe,
     "the nodes that fit are down, drained or reserved; \"sinfo -R\" tells why"},
    {"QOSUsageThreshold", Ends::maybe,
     "your account has had more than its share lately; wait, or choose another --qos in @.args"},
    {"None|Priority|Resources|BeginTime|Dependency|Licenses|Reservation|Cleaning|SchedDefer|"
     "BurstBufferStageIn|FedJobLock|MaxPoweredUpNodes|MpiPortsBusy|NvidiaImexChannels",
     Ends::by_itself, ""},
});

constexpr auto kSubmitRules = std::to_array<ReasonRule>({
    {"time limit is invalid|Invalid time-min", Ends::never, kShorterTime, Excess::time},
    {"Invalid account|Invalid wckey|group not permitted", Ends::never, kOtherAccount},
    {"Invalid qos|usage threshold", Ends::never, kOtherQos},
    {"nvalid partition|No partition specified|Multiple partition", Ends::never,
     "correct @.partition; \"sinfo --all\" lists the partitions"},
    {"partition not available|Partition in DOWN|submissions disabled|MaxJobCount|queue full|"
     "temporarily unable",
     Ends::never, "the cluster takes no such job now; try again later, or change @.partition"},
    {"generic resource|Invalid GRES|GRES option|Invalid Trackable|Invalid feature", Ends::never,
     kNoSuchNode},
    {"configuration is not available|configuration not available|More processors|CPU count|"
     "Memory specification|Memory required|Node count",
     Ends::never, kNoSuchNode, Excess::cpus},
    {"requested reservation|Requested reservation|Invalid license|dependency problem|"
     "unrecognized option|invalid option|Invalid --",
     Ends::never, "correct @.args"},
    {"Unable to contact slurm controller|configuration source|authentication error|Munge",
     Ends::never, "see that \"sinfo\" works where heddle starts srun, and try again"},
    {"violates accounting", Ends::never,
     "the job is over a limit of your account or QOS; lower its timeout-minutes, or ask for less "
     "or choose another --account or --qos in @.args",
     Excess::cpus},
});

bool shows(std::string_view text, std::string_view signs) {
  return std::ranges::any_of(split(signs, '|'),
                             [&](const std::string& sign) { return contains(text, sign); });
}

const ReasonRule* find_rule(ReasonRules rules, std::string_view text) {
  const auto found =
      std::ranges::find_if(rules, [&](const ReasonRule& rule) { return shows(text, rule.signs); });
  return found == rules.end() ? nullptr : &*found;
}

SlurmReason by_rule(const ReasonRule& rule, std::string_view settings) {
  return {rule.ends, rule.excess, replace_all(rule.advice, "@", settings)};
}

/// Works like `by_rule`. Memory and billing grow with the CPUs, so fewer CPUs help with both.
SlurmReason by_limit(const ReasonRule& rule, std::string_view text, std::string_view settings) {
  auto reason = by_rule(rule, settings);
  if (shows(text, "Cpu|CPUMin|CPURun|Mem|Billing") && !contains(text, "QOSMin"))
    reason.excess = Excess::cpus;
  return reason;
}

}  // namespace

SlurmReason SlurmReason::of_pending_job(std::string_view reason, std::string_view settings) {
  // A limit's name is one word. A sentence may quote the site's names, which could look like one.
  if (const auto* rule = contains(reason, " ") ? nullptr : find_rule(kLimitRules, reason))
    return by_limit(*rule, reason, settings);
  const auto* rule = find_rule(kPendingRules, reason);
  return rule == nullptr ? SlurmReason() : by_rule(*rule, settings);
}

SlurmReason SlurmReason::of_submit_error(std::string_view complaint, std::string_view settings) {
  if (const auto* rule = contains(complaint, "violates accounting")
                             ? find_rule(kLimitRules, complaint)
                             : nullptr) {
    auto reason = by_limit(*rule, complaint, settings);
    // Any other limit refuses a job only if the job alone is over it.
    if (!contains(complaint, "Submit")) reason.ends = Ends::never;
    return reason;
  }
  if (const auto* rule = find_rule(kSubmitRules, complaint)) return by_rule(*rule, settings);
  if (shows(ascii_lower(complaint), "batch|interactive|permission denied|not found"))
    return {Ends::never, Excess::nothing, ways_without_srun(settings)};
  // A site's own plugin or wrapper may refuse anything, in any words.
  return {Ends::never, Excess::cpus,
          cat("give the job what the site asks for in ", settings, ".args or its timeout-minutes; ",
              ways_without_srun(settings))};
}

std::string ways_without_srun(std::string_view settings) {
  const auto host = settings.substr(0, settings.rfind('.'));
  return cat("where the site does not allow srun, set ", host,
             ".ssh to a machine on which it does, set ", settings,
             ".partition to one for interactive jobs, or remove ", host,
             " and run heddle itself as a batch job: sbatch --gres=gpu:1 --wrap \"heddle run\"");
}

}  // namespace heddle::hosts
