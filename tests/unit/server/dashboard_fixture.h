#pragma once

#include <cstdlib>

#include "history/journal.h"
#include "hosts/rented/instance.h"
#include "hosts/transport/remote_job_record.h"
#include "protocol/codec.h"
#include "rigs/project.h"
#include "server/dashboard/dashboard.h"
#include "storage/artifacts.h"
#include "storage/file_io.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

// The dashboard in front of a server that only notes what it is asked.
namespace heddle::test {

using protocol::Result;
using server::TaskState;
using testing::AllOf;
using testing::StartsWith;

constexpr const char* kToken = "the-right-token";

class FakeServerApi : public server::ServerApi {
 public:
  server::Overview overview() const override { return state; }

  std::optional<server::TaskRow> find_task(const std::string& id) const override {
    for (const auto* rows : {&state.queue, &state.recent}) {
      for (const auto& row : *rows) {
        if (row.task.id == id) return row;
      }
    }
    return std::nullopt;
  }

  void cancel(const std::string& task) override { note("cancel " + task); }
  void force_stop(const std::string& task) override { note("force-stop " + task); }
  void review_job(const std::string& task, int job, bool approved) override {
    note(cat(approved ? "approve " : "reject ", task, " job ", job));
  }
  std::string storage_fault() const override { return fault_of_storage; }
  std::vector<server::WorkflowRow> workflows_at(const std::string& /*repository*/,
                                                const std::string& ref) override {
    if (ref.empty()) return state.repositories[0].workflows;
    if (!branches.contains(ref)) throw InvalidInput("there is no branch or tag " + ref);
    return branches.at(ref);
  }
  void approve(const std::string& task) override { note("approve " + task); }
  std::string rerun(const std::string& repository, int run, bool failed_only) override {
    return note(cat("rerun ", repository, ' ', run, failed_only ? " failed" : " all"));
  }
  std::string retry(const std::string& task) override { return note("retry " + task); }
  std::string dispatch(const std::string& repository, const std::string& workflow,
                       const std::string& ref, const StringMap& inputs) override {
    return note(cat("dispatch ", repository, ' ', workflow, " @", ref, ' ',
                    expr::to_json(expr::to_object(inputs))));
  }

  server::Overview state;
  std::map<std::string, std::vector<server::WorkflowRow>> branches;
  std::string fault_of_storage;
  Strings asked;
  std::string refusal;

 private:
  std::string note(const std::string& request) {
    if (!refusal.empty()) throw InvalidInput(refusal);
    asked.push_back(request);
    return "new";
  }
};

class Dashboard : public testing::Test {
 protected:
  Dashboard() {
    for (const auto* name : {"XDG_STATE_HOME", "HEDDLE_LOCK_DIR"})
      ::setenv(name, folder_.path(name).c_str(), 1);
    list_gpus("[]");
    server_api_.state.started = wall_time();
    server_api_.state.repositories = {
        {"acme/kernels", "https://example.com/acme/kernels", folder_.path("runs"), "main"}};
  }

  void list_gpus(std::string_view json) const {
    folder_.write("gpus.json", json);
    folder_.write("heddle", "#!/bin/sh\necho \"$@\" >>\"$0.calls\"\ncat \"${0%/*}/gpus.json\"\n");
  }

  server::RepositoryRow& repository() { return server_api_.state.repositories[0]; }

  server::TaskRow& add_task(const std::string& id, TaskState state, int run = 0) {
    auto& rows = state == TaskState::done ? server_api_.state.recent : server_api_.state.queue;
    return rows.emplace_back(
        server::TaskRow{{.id = id, .repository = "acme/kernels", .received = wall_time()},
                        {.run = run, .has_begun = run != 0},
                        state});
  }

  /// Its one job is in its step, and holds GPU-a. It runs for as long as the journal lives.
  history::Journal start_run(const std::string& text, const std::string& model = "H100",
                             const std::string& ref = "refs/heads/main") {
    history::Journal journal(repository().runs_folder);
    journal.append(0, history::RunStarted{.run = journal.run(),
                                          .repository = "acme/kernels",
                                          .event = "push",
                                          .ref = ref,
                                          .subject = text});
    journal.append(1, history::JobAdded{"test", text, "CI", "ci.yml"});
    journal.append(1, history::JobStarted{"local"});
    journal.append(1, protocol::GpusLeased{{"GPU-a"}, model});
    journal.append(1, protocol::StepStarted{text});
    journal.flush();
    return journal;
  }

  static void end_run(history::Journal journal, Result result) {
    journal.append(1, protocol::StepFinished{result, result});
    journal.append(1, protocol::GpusReleased{2});
    journal.append(1, history::JobConcluded{result});
    journal.append(0, history::RunFinished{});
    journal.flush();
  }

  static void measure(history::Journal& journal, const std::string& name, double value) {
    history::JobJudged judged;
    judged.benchmarks = {{"tool", name, "s", value, 1, "unchanged", "fixed", 0.1, 1, "", {1}, {1}}};
    journal.append(1, judged);
  }

  void save_artifact(const std::string& store, const std::string& name, const std::string& type,
                     const std::string& masked_name = "") {
    const auto folder = cat(repository().runs_folder, "/1/", store);
    make_directories(folder);
    const auto file = storage::nameless_file(folder);
    ASSERT_TRUE(write_all(file.get(), "<script>" + store));
    static_cast<void>(storage::Artifacts(folder, 1).save(file.get(), {name, type, masked_name}));
  }

  static ledger::Entry rent(const std::string& name, const std::string& holder) {
    hosts::Instance instance{name, {.name = "cloud"}, "h100", {}, holder};
    instance.provider.variables["KEY"] = "not-to-be-shown";
    return {hosts::ledger_folder(),
            {.kind = "instance", .details = protocol::encode(instance), .name = name},
            false};
  }

  http::Response ask(const std::string& method, const std::string& target, StringMap headers,
                     const std::string& body = "") {
    headers.emplace("host", "127.0.0.1:8470");
    const auto parts = split(target + '?', '?');
    auto answer = dashboard::answer({method, parts[0], http::parse_form(parts[1]), headers, body},
                                    server_api_, options_);
    if (answer.later) answer = answer.later();
    if (answer.file)
      answer.body = storage::read_at(answer.file->get(), 0, storage::size_of(answer.file->get()));
    return answer;
  }

  /// With the token, unless the browser has signed in.
  http::Response get(const std::string& target) {
    auto headers = browser_;
    if (!headers.contains("cookie")) overlay(headers, bearer_);
    return ask("GET", target, headers);
  }
  http::Response get_anonymously(const std::string& target) {
    return ask("GET", target, {{"accept", "text/html"}});
  }
  std::string page(const std::string& target) {
    const auto answer = get(target);
    EXPECT_EQ(answer.status, 200) << target << ": " << answer.body;
    return answer.body;
  }
  expr::Value json(const std::string& target) { return parsed(page(target)); }
  static expr::Value parsed(const std::string& text) {
    return expr::parse_json(text, expr::JsonDialect::standard);
  }
  http::Response post(const std::string& target, const std::string& body = "") {
    return ask("POST", target, bearer_, body);
  }

  /// Returns the field that the pages' forms have.
  std::string sign_in() {
    const auto answer = ask("POST", "/sign-in", {}, cat("token=", kToken));
    browser_["cookie"] = "other=1; " + words(answer.headers.at("Set-Cookie"), ";").at(0);
    const auto html = page("/");
    constexpr std::string_view kField = R"(name="form-key" value=")";
    return "form-key=" + html.substr(html.find(kField) + kField.size(), 64);
  }

  TemporaryFolder folder_;
  FakeServerApi server_api_;
  dashboard::Options options_{kToken, "/etc/ci.yml", "1.2.3", folder_.path("heddle")};
  StringMap browser_ = {{"accept", "text/html"}};
  StringMap bearer_ = {{"authorization", cat("Bearer ", kToken)}};
};

}  // namespace heddle::test
