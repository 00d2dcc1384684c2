#include "history/journal.h"
#include "output/export/report_formats.h"
#include "output/html/html_sanitizer.h"
#include "output/html/html_sections.h"
#include "rigs/project.h"
#include "support/os/files.h"
#include "unit/property.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

using protocol::Result;
using testing::AllOf;

/// It tries to leave an element, an attribute, a code span, a fence and a table's cell.
constexpr const char* kHostile =
    "\"'></pre></title><script>alert(1)</script>]]>&amp; ``` `x` \\| | @team [a](//b) {0}"
    "\x1b]0;title\a\x01\xff\xc0\xaf\xed\xa0\x80\xef\xbf\xbf\n```\n# heading";

std::size_t occurrences(std::string_view text, std::string_view part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

MATCHER_P(has_in_order, parts, "") {
  std::size_t at = 0;
  for (const auto& part : parts) {
    at = arg.find(part, at);
    if (at != std::string::npos) continue;
    *result_listener << "which lacks " << part;
    return false;
  }
  return true;
}

auto in_order(const Strings& parts) {
  return has_in_order(parts);
}

class Publish : public testing::Test {
 protected:
  Publish() { start(7); }

  const protocol::Finding overflow{
      "sanitizer",
      "valgrind",
      "invalid-write",
      "error",
      "Invalid write of size 4",
      "src/a b.cpp",
      34,
      0,
      {{"memset", "", 0, "/lib/libc.so.6"}, {"scan", "src/a b.cpp", 34, "", true}}};
  const protocol::Finding blind{"sanitizer", "compute-sanitizer", "not-checked", "warning",
                                "it never attached"};

  void start(int run) {
    view_ = {};
    view_.keeps_text = true;
    make_directories(folder_.path(cat(run)));
    record(0, history::RunStarted{.run = run,
                                  .repository = "example/project",
                                  .event = "push",
                                  .ref = "refs/heads/topic",
                                  .commit = "0123456789abcdef",
                                  .base = "refs/heads/main"});
  }

  /// A second passes with each.
  void record(int job, history::Fact fact) {
    view_.apply({++time_, job, logs_[job].size(), std::move(fact)});
  }

  int add_job(const std::string& name, Strings needs = {}, const std::string& id = "") {
    const int job = static_cast<int>(view_.jobs.size()) + 1;
    record(job,
           history::JobAdded{id.empty() ? name : id, name, "CI", "ci.yml", 3, std::move(needs)});
    record(job, history::JobStarted{"local"});
    return job;
  }

  void add_step(int job, const std::string& name, std::string_view output, Result result) {
    record(job, protocol::StepStarted{name, "", "ci.yml", 12});
    logs_[job] += output;
    record(job, protocol::StepFinished{result, result, 1,
                                       result == Result::failure ? "exit code 2" : ""});
  }

  void conclude(int job, Result result) { record(job, history::JobConcluded{result}); }

  std::string written(std::string (*format)(const output::ReportedRun&)) {
    const auto run = folder_.path(cat(view_.started.run));
    for (const auto& [job, log] : logs_) {
      if (!log.empty()) write_file(history::log_path(run, job), log);
    }
    return format({view_, run, "1.2.3"});
  }

  /// xmllint also refuses what is not well formed.
  std::string in_junit(const std::string& xpath) {
    folder_.write("junit.xml", written(output::to_junit));
    const auto result = capture({"",
                                 {"xmllint", "--xpath", xpath, "junit.xml"},
                                 {{"PATH", get_variable("PATH")}},
                                 folder_.path()});
    return std::string(trim(result.out + result.err));
  }

  expr::Value sarif_run() {
    const auto text = written(output::to_sarif);
    EXPECT_EQ(text, output::valid_text(text));
    return expr::parse_json(text, expr::JsonDialect::standard)["runs"].array().at(0);
  }

  /// Every text that a job or a repository can choose is `text`.
  void fill_all_with(const std::string& text) {
    record(0, history::RunStarted{.run = 7,
                                  .repository = text,
                                  .root = text,
                                  .event = text,
                                  .ref = text,
                                  .commit = text,
                                  .uncommitted = true,
                                  .workflows = {text},
                                  .base = text,
                                  .subject = text});
    record(0, history::Notice{text});
    record(0, history::InstanceStarted{text, text, text, 2.5});
    const int job = add_job(text);
    record(job, protocol::GpusLeased{{text}, text, text});
    record(job, protocol::StepStarted{text, text, text, 1});
    logs_[job] = cat(text, "\n##[group]", text, "\n##[error]", text, '\n');
    record(job, protocol::Annotation{text, text, text, text, 1});
    record(job, protocol::GpuUsage{.gpu = text, .utilization = 50, .throttling = Strings{text}});
    record(
        job,
        protocol::Results{
            text,
            {{"sanitizer", text, text, "error", text, text, 1, 1, {{text, text, 1, text}}, text}},
            {{text, text, "failed", 1, text, text, 1}, {text, text + "2", "skipped", 1, text}},
            {},
            {text}});
    record(job, protocol::StepFinished{Result::failure, Result::failure, 1, text});
    record(job, protocol::GpuQuarantined{text, text});
    const history::Comparison benchmark{text,    text, text, 2,    1,   "regression",
                                        "fixed", 0.1,  2,    text, {1}, {1}};
    record(job, history::JobJudged{text, 3, {}, {text}, {benchmark}, {text}, {text}});
    record(job, history::JobConcluded{Result::failure, text});
  }

  history::RunView view_;
  TemporaryFolder folder_;
  std::map<int, std::string> logs_;
  double time_ = 1e9;
};

TEST_F(Publish, WhatBrokeFirstComesFirst) {
  const int late = add_job("late");
  const int early = add_job("early");
  const int fine = add_job("fine");
  add_step(fine, "Build", "all is well\n", Result::success);
  add_step(early, "Compile", "no such header\n", Result::failure);
  add_step(late, "Link", "no such symbol\n", Result::failure);
  conclude(fine, Result::success);
  conclude(late, Result::failure);
  conclude(early, Result::failure);
  const Strings story = {"Run 7 failed",   "Compile: exit code 2", "ci.yml:12",
                         "no such header", "Link: exit code 2",    "no such symbol"};
  const auto html = written(output::to_html);
  EXPECT_THAT(html.substr(0, html.find("<section id=\"jobs\"")), in_order(story));
  EXPECT_THAT(written(output::to_markdown), in_order(story));
  EXPECT_EQ(occurrences(html, "<details class=\"step\" open>"), 2);
  EXPECT_EQ(occurrences(html, "<details class=\"step\">"), 1);
  EXPECT_THAT(html, Not(HasSubstr("id=\"benchmarks\"")));
  EXPECT_EQ(in_junit("string(/testsuites/@failures)"), "2");
  EXPECT_THAT(in_junit("string(//testcase[@name='job early']/failure)"),
              HasSubstr("no such header"));
  EXPECT_FALSE(sarif_run()["invocations"].array().at(0)["executionSuccessful"].truthy());
}

TEST_F(Publish, ARunThatPassedUncheckedSaysSo) {
  const int job = add_job("sanitize");
  record(job, protocol::Results{"log.txt", {overflow, blind}});
  conclude(job, Result::success);
  EXPECT_THAT(written(output::to_html),
              in_order({"Run 7 passed", "1 not checked", "<h2>Needs attention", "it never attached",
                        "<h2>Findings", "row blind\" open", "Invalid write", "libc.so.6",
                        "class=\"own\"", "src/a b.cpp:34"}));
  EXPECT_THAT(written(output::to_markdown),
              HasSubstr("- **not checked:** compute-sanitizer: it never attached"));
  EXPECT_THAT(in_junit("string(//system-out)"), HasSubstr("not checked"));
  EXPECT_TRUE(sarif_run()["invocations"].array().at(0)["executionSuccessful"].truthy());
}

TEST_F(Publish, SarifHasEachFindingOnceWithItsStackAndAge) {
  for (const char* name : {"a", "b"}) {
    const int job = add_job(name);
    record(job, protocol::Results{"", {overflow, blind}});
    const auto known = history::results_of(view_.jobs[job]).findings[1].fingerprint;
    record(job, history::JobJudged{"H100", 3, {known}});
  }
  const auto run = sarif_run();
  const auto& results = run["results"].array();
  ASSERT_EQ(results.size(), 2);
  const auto json = expr::to_json(results[0]);
  EXPECT_THAT(json, in_order({R"("ruleId":"valgrind/invalid-write","level":"error")",
                              R"("uri":"src/a%20b.cpp"},"region":{"startLine":34}})",
                              R"("occurrenceCount":2)", R"("jobs":["a","b"])", "memset",
                              "/lib/libc.so.6", "scan", R"("baselineState":"new")"}));
  EXPECT_EQ(results[0]["partialFingerprints"]["heddle/v1"].string().size(), 16);
  EXPECT_THAT(expr::to_json(results[1]),
              in_order({R"("uri":"ci.yml")", R"("baselineState":"unchanged")"}));
  EXPECT_EQ(run["tool"]["driver"]["rules"].array().size(), 2);
}

TEST_F(Publish, FailedAndFlakyTestsComeFirst) {
  const int job = add_job("test");
  record(job, protocol::Results{"",
                                {},
                                {{"ctest", "steady", "passed", 0.25},
                                 {"ctest", "absent", "unsupported"},
                                 {"ctest", "moody", "passed"},
                                 {"ctest", "broken", "failed", 1, "1 != 2\nin detail"}}});
  record(job, history::JobJudged{.flaky = {"moody"}});
  conclude(job, Result::success);
  const auto html = written(output::to_html);
  EXPECT_THAT(html.substr(html.find("<h2>Tests")),
              in_order({"broken", "1 != 2", "moody", "flaky", "absent", "steady"}));
  EXPECT_EQ(in_junit("concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@skipped, ' ', "
                     "//*[@name='steady']/@time, ' ', //failure/@message)"),
            "511 0.25 1 != 2");
}

TEST_F(Publish, ABenchmarkHasItsChartLimitAndCaveats) {
  const int job = add_job("bench");
  record(job,
         history::JobJudged{
             .hardware = "H100",
             .benchmarks =
                 {{"t",
                   "gemm",
                   "s",
                   0.00125,
                   0.001,
                   "regression",
                   "spread",
                   0.08,
                   1,
                   "the GPU throttled (thermal)",
                   {0.001, 0.001},
                   {3, 5}},
                  {"t", "gone", "B/s", {}, 5e9, "missing", "", 0, 1, "", {5e9}, {5}},
                  {"t", "copy", "B/s", 2e9, 2e9, "unchanged", "fixed", 0.05, 2, "", {2e9}, {5}},
                  {"t", "fresh", "s", 2, {}, "new"}},
             .notes = {"too little history"}});
  conclude(job, Result::success);
  const auto html = written(output::to_html);
  EXPECT_THAT(html, in_order({"<h2>Benchmarks", "against main on H100", "1.25 ms", "+25.0%",
                              "limit: 1.08 ms", "run 5: 1.00 ms", "thermal", "not in this run",
                              "limit -5.0% (fixed) · higher is better", "2 duplicate cases",
                              "fresh", "too little history"}));
  EXPECT_EQ(occurrences(html, "class=\"trend\""), 3);
  EXPECT_EQ(occurrences(html, "class=\"limit\""), 2);
  // A limit that is off the chart must not be drawn at its edge.
  EXPECT_THAT(
      output::trend_html({"t", "noisy", "s", 1, 1, "unchanged", "spread", 2, 1, "", {1}, {5}})
          .source(),
      AllOf(HasSubstr("limit: 3.00 s"), Not(HasSubstr("class=\"limit\""))));
  EXPECT_THAT(written(output::to_markdown),
              AllOf(HasSubstr("1 regressed, 1 missing, 1 unchanged, 1 new"),
                    HasSubstr("- **regression:** gemm: 1.25 ms, +25.0% from 1.00 ms")));
}

TEST_F(Publish, TheTimelineHasGpuTimeHeldAgainstUsed) {
  const int job = add_job("gpu");
  record(job, protocol::JobWaiting{"busy", true});
  record(job, protocol::JobWaited{1});
  record(job, protocol::GpusLeased{{"GPU-a", "GPU-b"}, "H100"});
  record(job, protocol::StepStarted{"Train"});
  record(job, protocol::GpuUsage{"GPU-a", 3, 80});
  record(job, protocol::GpuUsage{"GPU-b", 3, 20});
  record(job, protocol::StepFinished{.seconds = 3});
  record(job, protocol::GpusReleased{10});
  EXPECT_THAT(written(output::to_html),
              in_order({R"(class="wait" x="30%" y="6" width="10%")",
                        R"(class="held" x="50%" y="19" width="50%" height="24")",
                        R"(class="used" x="60%" y="31" width="30%" height="12")",
                        "Train: 50% utilization", "10.0s held, 30% used"}));
}

TEST_F(Publish, TheGraphJoinsLegsAndFollowsCalls) {
  add_job("build / compile", {}, "build/compile");
  add_job("test (sm_80)", {"build"}, "test");
  add_job("test (sm_90)", {"build"}, "test");
  add_job("release", {"build", "test"});
  const output::Contents contents({view_, folder_.path("7"), ""});
  const auto graph = output::graph_html(contents).source();
  EXPECT_THAT(graph, in_order({"2 legs", ">sm_80<", ">sm_90<", R"(class="box" x="560")"}));
  EXPECT_EQ(occurrences(graph, "class=\"box\""), 3);
  EXPECT_EQ(occurrences(graph, "class=\"edge\""), 2);
}

TEST_F(Publish, AnUnfinishedRunShowsAllThatItsLogHas) {
  const int job = add_job("train");
  record(job, protocol::StepStarted{"Train"});
  logs_[job] = "epoch 3\n";
  view_.unfinished = history::Status::running;
  EXPECT_THAT(written(output::to_html),
              AllOf(in_order({"Run 7 is running", "epoch 3"}), Not(HasSubstr("id=\"problems\""))));
  EXPECT_EQ(in_junit("string(//error/@type)"), "running");
  view_.unfinished = history::Status::lost;
  view_.jobs[job].lost = true;
  EXPECT_THAT(written(output::to_markdown),
              in_order({"Run 7 was lost", "Train: did not finish", "epoch 3"}));
  EXPECT_EQ(in_junit("string(/testsuites/@errors)"), "2");
}

TEST_F(Publish, AKeptJobHasTheStepsOfItsRunWhileThatIsThere) {
  {
    history::Journal earlier(folder_.path());
    earlier.append(2, protocol::StepStarted{"Compile"});
    earlier.append_log(2, "compiled long ago\n");
    earlier.append(2, protocol::StepFinished{});
    earlier.flush();
  }
  record(1, history::JobAdded{"build", "build"});
  record(1, history::JobKept{1, 2, "local", 90});
  conclude(1, Result::success);
  EXPECT_THAT(written(output::to_html),
              in_order({"kept from run 1", "1m30s", "Compile", "compiled long ago"}));
  remove_tree(folder_.path("1"));
  EXPECT_THAT(written(output::to_html), HasSubstr("Run 1, which had its steps and log, is gone"));
}

TEST_F(Publish, HostileTextStaysText) {
  fill_all_with(kHostile);
  const auto html = written(output::to_html);
  EXPECT_EQ(html, output::valid_text(html));
  EXPECT_THAT(html, AllOf(Not(HasSubstr("<script")), Not(HasSubstr("\"'>")),
                          HasSubstr("&lt;script&gt;alert(1)")));
  EXPECT_EQ(in_junit("string(//testcase[2]/failure)"), output::valid_text(kHostile));
  EXPECT_THAT(sarif_run()["results"].array().at(0)["message"]["text"].string(),
              HasSubstr(R"(\[a\](//b) {{0}})"));

  // Rendered, all of it is inside code, and the tables keep their columns.
  const auto markdown = written(output::to_markdown);
  EXPECT_EQ(markdown, output::valid_text(markdown));
  auto rendered = output::markdown_html(markdown).source();
  EXPECT_EQ(occurrences(rendered, "<td>"), occurrences(rendered, "<th>"));
  EXPECT_GE(occurrences(rendered, "@team"), 12);
  for (auto at = rendered.find("<code>"); at != std::string::npos; at = rendered.find("<code>"))
    rendered.erase(at, rendered.find("</code>", at) - at);
  for (const char* part : {"script", "@team", "heading", "<a", "`"})
    EXPECT_THAT(rendered, Not(HasSubstr(part)));
}

TEST_F(Publish, AHugeRunMakesAModestPage) {
  const int job = add_job("huge");
  std::string log = "the first line\n";
  for (int line = 0; line < 1'000'000; ++line) log += "<&>\n";
  add_step(job, "Print", log + "the last line\n", Result::failure);
  protocol::Results read;
  for (int test = 0; test < 100'000; ++test)
    read.tests.push_back({"ctest", cat("test ", test), test % 2 == 0 ? "failed" : "passed"});
  for (int line = 1; line <= 2000; ++line) read.findings.emplace_back(overflow).line = line;
  record(job, std::move(read));
  record(job, protocol::StepSummary{std::string(kMebibyte, 'x')});
  conclude(job, Result::failure);
  const auto html = written(output::to_html);
  EXPECT_LT(html.size(), 2 * kMebibyte);
  EXPECT_TRUE(testing::Matches(in_order(
      {"and 49997 more failed tests", "1700 more findings", "49700 more failed or flaky tests",
       "896 KiB", "the first line", "heddle logs 7 ", "the last line"}))(html));
  EXPECT_LT(written(output::to_markdown).size(), 65'536);
}

struct Rendering {
  const char* from;
  const char* to;
};

TEST(PublishText, ALogKeepsItsGroupsAndColours) {
  for (
      const auto& [from, to] : std::initializer_list<Rendering>{
          {"\x1b[1;31mbad\x1b[22m red\x1b[m <b>",
           R"(<pre><span class="ink1 bold">bad</span><span class="ink1"> red</span> &lt;b&gt;</pre>)"},
          {"\x1b[38;5;46;4ma\x1b[0;48:2::0:0:200mb\x1b[38m",
           R"(<pre><span class="ink2 underline">a</span><span class="ground4">b</span></pre>)"},
          {"10%\r\x1b[K100%\r\n", "<pre>100%</pre>"},
          {"##[endgroup]\n##[group]A\nx\n##[endgroup]\n##[other]y",
           "<details><summary>A</summary><pre>x</pre></details><pre>##[other]y</pre>"},
          {"##[group]A\n##[group]B\n##[error]e\n##[endgroup]\n##[endgroup]",
           "<details open><summary>A</summary><details open><summary>B</summary>"
           R"(<pre><mark class="error"><b>error:</b> e</mark></pre></details></details>)"},
      })
    EXPECT_EQ(replace_all(output::log_html(from, true).source(), "\n", ""), to);
}

TEST(PublishText, ASummaryKeepsOnlyWhatIsHarmless) {
  for (
      const auto& [from, to] : std::initializer_list<Rendering>{
          {"\xEF\xBB\xBF|a|\r\n|-:|\r\n|~~1~~|",
           R"(<table><thead><tr><th align="right">a</th></tr></thead>)"
           R"(<tbody><tr><td align="right"><del>1</del></td></tr></tbody></table>)"},
          {"- [x] done", "<ul><li>☑ done</li></ul>"},
          {"<details open ontoggle='x()' id=top><summary>s</summary>\n\n*a*",
           R"(<details open=""><summary>s</summary><p><em>a</em></p></details>)"},
          {"[a](https://example.com/?a&b)",
           R"(<p><a href="https://example.com/?a&amp;b" rel="noopener noreferrer nofollow">a</a></p>)"},
          {"[a](javascript:x()) <a href=' JavaScript:x()'>b</a>", "<p><a>a</a> <a>b</a></p>"},
          {"![plot](https://example.com/a.png)",
           R"(<p><span class="image">image: plot</span></p>)"},
          {"<script>x()</script><!-- c -->", "&lt;script&gt;x()&lt;/script&gt;"},
          {"</div></section></table>std::vector<int> &copy;", "std::vector&lt;int&gt; &copy;"},
      })
    EXPECT_EQ(replace_all(output::markdown_html(from).source(), "\n", ""), to);
}

TEST(PublishText, ASummaryThatWouldCostTooMuchIsShownAsItIs) {
  const auto times = [](std::size_t count, const char* part) {
    return join(Strings(count, part), "");
  };
  for (const auto& costly :
       {times(200, "|a") + '\n' + times(200, "|-") + times(20'000, "\nb"),
        times(30'000, ">") + times(30'000, "a*"), times(30'000, "- ") + 'a' + times(60'000, "\n"),
        "[a]: http://" + times(60'000, "x") + "\n\n" + times(15'000, "[a] ")})
    EXPECT_TRUE(output::markdown_html(costly).source().starts_with("<pre>"))
        << costly.substr(0, 20);
}

TEST(PublishText, NoMixOfPiecesMakesADangerousTag) {
  const auto pieces = split(
      "<,>,</,a,b,script,img, ,=,\",',href,onclick,javascript:,http://,&#60;,"
      "<!--,-->,<a ,<b>,</b>,<svg>,\xff,\x1b",
      ',');
  check_property(2000, [&] {
    std::string html;
    for (int count = pick(0, 20); count > 0; --count) html += pick_from(pieces);
    const auto out = output::sanitized_html(html).source();
    RC_ASSERT(occurrences(out, "<b>") == occurrences(out, "</b>"));
    for (auto at = out.find('<'); at != std::string::npos; at = out.find('<', at + 1)) {
      const auto tag = out.substr(at, out.find('>', at) - at);
      RC_ASSERT(among(tag, "<a </a <b </b </span") || tag == R"(<span class="image")" ||
                (tag.starts_with(R"(<a href="http://)") && occurrences(tag, "\"") == 4));
    }
  });
}

}  // namespace
}  // namespace heddle::test
