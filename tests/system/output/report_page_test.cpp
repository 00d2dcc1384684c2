#include <unistd.h>

#include "rigs/gpu_project.h"
#include "support/base/digest.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

using testing::AllOf;

constexpr const char* kHostile =
    R"(">'></title></pre><script>top.attacked = 1</script><img src=x onerror=top.attacked=1>)";

// It shows the report in a narrow frame twice: as it is, and without its policy, which would hide a
// tag that slipped through.
constexpr const char* kProbe = R"html(<!doctype html><meta charset="utf-8">
<iframe src="report.html" width="380"></iframe><iframe src="unguarded.html" width="380"></iframe>
<script>
onload = () => {
  const [page, unguarded] = [frames[0].document, frames[1].document];
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const texts = selector => all(page, selector).map(each => each.textContent).join('|');
  const facts = {
    attacked: 'attacked' in window,
    intruders: all(unguarded, 'script, img, iframe, [onerror], [style], [href^=javascript]').length,
    sections: texts('main > section > h2'),
    problems: texts('#problems'),
    legs: texts('.graph a text:not(.aside)'),
    cells: texts('.prose td'),
    unfolded: texts('.step[open] > summary .what'),
    red: frames[0].getComputedStyle(page.querySelector('.ink1')).color,
    held: all(page, 'rect.held').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    dangling: all(page, '[href^="#"]').map(link => link.getAttribute('href'))
                  .filter(id => !page.querySelector(id)).join(),
  };
  document.documentElement.textContent = JSON.stringify(facts);
};
</script>)html";

expr::Value probe_in_chromium(const Project& project) {
  project.write("../page/probe.html", kProbe);
  project.shell("sed /Content-Security-Policy/d ../page/report.html > ../page/unguarded.html");
  const auto dom = project.shell(
      cat("timeout 120 chromium --headless --disable-gpu --disable-quic --no-first-run "
          "--disable-background-networking --disable-component-update --disable-sync "
          "--allow-file-access-from-files --user-data-dir=../profile ",
          ::geteuid() == 0 ? "--no-sandbox " : "", "--dump-dom file://",
          url_encoded(project.path("../page/probe.html"), "-._/")));
  const auto begin = dom.find('{');
  return expr::parse_json(dom.substr(begin, dom.rfind('}') + 1 - begin),
                          expr::JsonDialect::standard);
}

TEST(ReportPage, ShowsARealRunInABrowserAndRunsNoneOfItsText) {
  GpuProject project;
  project.declare(1);
  project.write("hostile.txt", cat(kHostile, '\n'));
  project.write_workflow(replace_all(R"yaml(on: push
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: |
          printf '|a|b|\n|-|-|\n|1|2|\n\n[link](javascript:top.attacked=1)\n\n' >> "$GITHUB_STEP_SUMMARY"
          cat hostile.txt >> "$GITHUB_STEP_SUMMARY"
          echo "::warning file=a.cu,line=3::$(cat hostile.txt)"
  test:
    needs: build
    runs-on: [self-hosted, h100]
    strategy: {fail-fast: false, matrix: {type: [f16, f32]}}
    steps:
      - uses: actions/checkout@v4
      - name: |-
          HOSTILE
        run: |
          echo "::group::$(cat hostile.txt)"
          printf '\033[31mred\033[0m \377\n'
          cat hostile.txt
          test ${{ matrix.type }} = f32
)yaml",
                                     "HOSTILE", kHostile));
  project.shell("git add -A && git commit -qF hostile.txt && git switch -qc '<img/src=x>'");
  ASSERT_EQ(project.heddle("run").code, 1);
  const auto outcome = project.heddle("report -o ../page/report.html");
  ASSERT_EQ(outcome.code, 0) << outcome.log();

  const auto facts = probe_in_chromium(project);
  EXPECT_FALSE(facts["attacked"].truthy());
  EXPECT_EQ(facts["intruders"].to_string(), "0");
  EXPECT_EQ(facts["sections"].string(), "What broke|Jobs|Timeline|Summaries|Annotations|Logs");
  EXPECT_THAT(
      facts["problems"].string(),
      AllOf(HasSubstr("test (f16)"), HasSubstr("top.attacked = 1"), HasSubstr("red \uFFFD")));
  EXPECT_EQ(facts["legs"].string(), "build|f16|f32");
  EXPECT_EQ(facts["cells"].string(), "1|2");
  EXPECT_EQ(facts["unfolded"].string(),
            replace_all(replace_all(kHostile, "<", "&lt;"), ">", "&gt;"));
  EXPECT_THAT(facts["red"].string(), testing::AnyOf("rgb(205, 43, 60)", "rgb(255, 116, 128)"))
      << "the policy must admit the style sheet";
  EXPECT_EQ(facts["held"].to_string(), "2");
  EXPECT_EQ(facts["overflow"].to_string(), "0");
  EXPECT_EQ(facts["dangling"].string(), "");
}

}  // namespace
}  // namespace heddle::test
