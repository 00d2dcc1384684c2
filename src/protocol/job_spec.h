#pragma once

#include <string>
#include <vector>

#include "protocol/gpus.h"
#include "protocol/isolation_spec.h"
#include "protocol/shell.h"
#include "support/base/text.h"
#include "support/git/download_spec.h"
#include "support/os/environment.h"
#include "workflow/expr/value.h"
#include "workflow/model/node.h"

namespace heddle::protocol {

/// What a job does. Its expressions are left for the worker, which knows the contexts they need.
struct JobProgram {
  /// For messages.
  std::string file;
  workflow::Node steps;
  /// Later ones override earlier ones.
  std::vector<workflow::Node> env;
  std::vector<workflow::Node> run_defaults;
  workflow::Node outputs;
  /// `github`, `needs`, `strategy`, `matrix`, `inputs`, `vars`, `secrets` and `job`, less what
  /// only the worker knows.
  expr::Value contexts;
  double timeout_seconds = 0;
  /// How long the steps that still run after a cancel may take together.
  double cleanup_seconds = 0;
  workflow::Node container;
  workflow::Node services;

  /// Only actions have files brought to them, or reach caches and artifacts.
  [[nodiscard]] bool uses_actions() const;

  static void fields(auto& self, auto&& field) {
    field("file", self.file);
    field("steps", self.steps);
    field("env", self.env);
    field("run_defaults", self.run_defaults);
    field("outputs", self.outputs);
    field("contexts", self.contexts);
    field("timeout_seconds", self.timeout_seconds);
    field("cleanup_seconds", self.cleanup_seconds);
    field("container", self.container);
    field("services", self.services);
  }
};

/// Where the job's host finds the repository under test.
struct Sources {
  /// A repository to fetch from. Its submodules lie below it.
  std::string repository;
  /// A further folder of git objects, which holds the snapshot of uncommitted changes.
  std::string extra_objects;
  /// The snapshot.
  std::string commit;
  /// Other names under which a workflow may ask for the snapshot: HEAD, its branch.
  Strings aliases;
  /// If `commit` is a pull request's merge, its second parent, for which `aliases` then stand.
  std::string head;
  /// The remote that has what a shallow or partial clone lacks.
  std::string remote;

  static void fields(auto& self, auto&& field) {
    field("repository", self.repository);
    field("extra_objects", self.extra_objects);
    field("commit", self.commit);
    field("aliases", self.aliases);
    field("head", self.head);
    field("remote", self.remote);
  }
};

/// The process on whose behalf work is done. Once it is gone, that work is being wound up.
struct Owner {
  int pid = 0;
  std::size_t start_time = 0;

  static void fields(auto& self, auto&& field) {
    field("pid", self.pid);
    field("start_time", self.start_time);
  }
};

/// `folder` and `tool_cache` are relative until the host has found a place for them.
struct WorkspaceSpec {
  /// Holds the numbered workspaces of this repository, job and leg.
  std::string folder;
  /// If set, the job works here instead, and this folder is never emptied.
  std::string bound;
  bool reuse = false;
  /// Holds a tool cache for each kind of place.
  std::string tool_cache;
  /// The bytes that all kept workspaces may take.
  std::size_t size_limit = 0;
  /// If set, the job takes this workspace as it is, or fails.
  std::string kept;

  static void fields(auto& self, auto&& field) {
    field("folder", self.folder);
    field("bound", self.bound);
    field("reuse", self.reuse);
    field("tool_cache", self.tool_cache);
    field("size_limit", self.size_limit);
    field("kept", self.kept);
  }
};

/// All that a worker needs to run one job.
struct JobSpec {
  /// Random, and names the job's scratch folder.
  std::string token;
  JobProgram program;
  Sources sources;
  WorkspaceSpec workspace;
  /// From `--env`; overrides the workflow's and the job's `env`.
  StringMap env;
  /// The secrets to hide. On this machine, also those of the run that the job cannot read.
  Strings masks;
  /// Names and ids of steps to leave out.
  Strings skip_steps;
  /// Folders that stand for `owner/name@ref`. On another host they are empty, and are fetched.
  StringMap local_repositories;
  /// What those who wait for this job are told about it.
  std::string holder;
  SlotRule slots;
  GpuRequest gpus;
  IsolationSpec isolation;
  StoreSpec store;
  git::DownloadSpec downloads;
  /// Built-in actions that are to be downloaded like any other, as "owner/name" in lower case.
  Strings disabled_builtins;
  /// Where the worker notes the job, so that its processes are ended if the worker dies.
  std::string ledger;
  Owner owner;
  /// Whether output, artifacts and the files of `result_globs` are read for results.
  bool reads_results = true;
  Strings result_globs;
  /// The job has `fail-on: test`, so a program that dies in a step counts as a failed test.
  bool gates_tests = false;
  ShellSpec shell;

  static void fields(auto& self, auto&& field) {
    field("token", self.token);
    field("program", self.program);
    field("sources", self.sources);
    field("workspace", self.workspace);
    field("env", self.env);
    field("masks", self.masks);
    field("skip_steps", self.skip_steps);
    field("local_repositories", self.local_repositories);
    field("holder", self.holder);
    field("slots", self.slots);
    field("gpus", self.gpus);
    field("isolation", self.isolation);
    field("store", self.store);
    field("downloads", self.downloads);
    field("disabled_builtins", self.disabled_builtins);
    field("ledger", self.ledger);
    field("owner", self.owner);
    field("reads_results", self.reads_results);
    field("result_globs", self.result_globs);
    field("gates_tests", self.gates_tests);
    field("shell", self.shell);
  }
};

}  // namespace heddle::protocol
