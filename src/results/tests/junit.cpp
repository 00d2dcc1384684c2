#include <algorithm>
#include <cstring>

#include "results/format/xml.h"
#include "results/tests/test_formats.h"

namespace heddle::results {
namespace {

using protocol::TestCase;

/// The limit on the length of a suite's name, which may be copied into any number of tests.
constexpr std::size_t kLongestSuite = 512;

std::string_view attribute(pugi::xml_node element, const char* name) {
  return element.attribute(name).value();
}

bool is_named(pugi::xml_node element, std::string_view name) {
  return element.name() == name;
}

/// Guesses which framework wrote the file from its typical attributes, since none names itself.
std::string_view tool_of(pugi::xml_node root) {
  const auto suite = is_named(root, "testsuite") ? root : root.child("testsuite");
  if (attribute(root, "name") == "AllTests") return "googletest";
  if (attribute(root, "name") == "pytest tests" || attribute(suite, "name") == "pytest")
    return "pytest";
  if (attribute(suite, "hostname") == "tbd") return "catch2";
  if (suite == root && !root.attribute("disabled").empty() && root.attribute("errors").empty())
    return "ctest";
  return "junit";
}

std::string name_of(pugi::xml_node element, std::string_view tool) {
  const auto name = attribute(element, "name");
  const auto group = attribute(element, "classname");
  // This is how GoogleTest writes a failure in the set-up of a suite.
  if (name.empty()) {
    const char* suite = element.parent().attribute("name").value();
    return *suite == '\0' || ::strnlen(suite, kLongestSuite) == kLongestSuite ? "(no name)" : suite;
  }
  if (group.empty() || group == name || among(tool, "ctest catch2")) return std::string(name);
  return cat(group, '.', name);
}

/// Adds the message and the location of a <failure>, <error> or <skipped> element to `test`.
void add_remark(pugi::xml_node remark, std::string_view tool, TestCase& test) {
  const auto body = trim(remark.text().get());
  auto text = trim(attribute(remark, "message"));
  std::string_view place;
  if (tool == "googletest") {
    place = first_line(text);
  } else if (tool == "catch2" && contains(body, "\nat ")) {
    place = body.substr(body.rfind("\nat ") + 4);
    text = body.substr(0, body.rfind("\nat "));
    text = trim(without_prefix(without_prefix(text, "FAILED:"), "SKIPPED"));
  } else if (tool == "pytest") {
    const auto last = body.substr(body.rfind('\n') + 1);
    if (contains(last, ".py:")) place = last.substr(0, last.find(": "));
  }
  TestCase placed;
  if (set_place(placed, place) && test.message.empty()) {
    set_place(test, place);
    if (tool == "googletest") text = trim(text.substr(place.size()));
  } else if (text.empty() || text == "collection failure") {
    text = body;
  }
  if (!test.message.empty() && !text.empty()) test.message += '\n';
  test.message += text;
}

std::string_view status_of(pugi::xml_node element, std::string_view tool) {
  const auto skipped = element.child("skipped");
  const auto reason = attribute(skipped, "message");
  const auto status = attribute(element, "status");
  if (tool == "catch2" && contains(reason, "!mayfail")) return "skipped";
  if (!element.child("failure").empty() || !element.child("error").empty() ||
      among(status, "fail failed"))
    return "failed";
  // CTest also writes <skipped> for a test that it could not start, but counts that test as failed.
  if (tool == "ctest" && !skipped.empty() && !reason.starts_with("SKIP_") && reason != "Disabled")
    return "failed";
  return !skipped.empty() || among(status, "disabled notrun skipped") ? "skipped" : "passed";
}

TestCase case_of(pugi::xml_node element, std::string_view tool) {
  TestCase test{.name = name_of(element, tool),
                .status = std::string(status_of(element, tool)),
                .seconds = duration_in(attribute(element, "time")),
                .file = std::string(attribute(element, "file")),
                .line = std::max(0, element.attribute("line").as_int())};
  // pytest writes an empty element for the test in which it was interrupted.
  if (tool == "pytest" && element.attribute("name").empty() && element.first_child().empty())
    return {.status = "failed", .message = "pytest was stopped during this test"};
  for (const auto child : element.children()) {
    if (among(child.name(), "failure error skipped")) add_remark(child, tool, test);
  }
  if (tool == "ctest" && test.status == "failed") {
    const auto output = trim(element.child("system-out").text().get());
    if (output.starts_with(test.message)) test.message.clear();
    test.message = cat(test.message, '\n', output);
  }
  if (test.message.empty() && among(attribute(element, "status"), "disabled notrun"))
    test.message = "disabled";
  return test;
}

/// Returns the next node in document order, skipping the contents of test cases.
pugi::xml_node after(pugi::xml_node node) {
  if (!is_named(node, "testcase") && !node.first_child().empty()) return node.first_child();
  while (!node.empty() && node.next_sibling().empty()) node = node.parent();
  return node.next_sibling();
}

}  // namespace

void read_junit(const Document& document, protocol::Results& into) {
  const Xml xml(document.content);
  const auto tool = tool_of(xml.root());
  TestCollector run(tool);
  pugi::xml_node failed_suite;
  for (auto node = xml.root(); !node.empty(); node = after(node)) {
    if (is_named(node, "testcase") && xml.is_whole(node)) run.add(case_of(node, tool), into);
    if (is_named(node, "testsuite") &&
        (node.attribute("failures").as_int() > 0 || node.attribute("errors").as_int() > 0))
      failed_suite = node;
  }
  xml.check();
  if (!failed_suite.empty() && run.failed() == 0) {
    run.add({.name = std::string(attribute(failed_suite, "name")),
             .status = "failed",
             .message = "the suite counts a failure, but names no test that failed"},
            into);
  }
  // Under CTest each test can have a file of its own, which cannot show that no test ran at all.
  if (run.size() != 1 || !among(tool, "googletest catch2")) run.finish(into);
}

}  // namespace heddle::results
