#pragma once

// An abort travels from the coordinator, through the remote proxy if there is one, to the job
// supervisor and the steps. Each process waits longer than the next one in that chain, so that the
// process nearest to the job gives up first and can still end the job's processes and report.
namespace heddle::protocol {

/// The job supervisor waits this long for the steps to end after an abort.
constexpr double kStepsAbortSeconds = 7;
/// The remote proxy also allows for the abort and the job's result to cross the network.
constexpr double kRemoteAbortSeconds = kStepsAbortSeconds + 1;
/// The coordinator also allows for the remote proxy to close its connection and release the host.
/// Then the coordinator kills the processes that remain.
constexpr double kWorkerAbortSeconds = kRemoteAbortSeconds + 2;

}  // namespace heddle::protocol
