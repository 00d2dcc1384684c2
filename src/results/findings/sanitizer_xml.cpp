// Reads the XML of valgrind and compute-sanitizer. No text is truncated here, because the secrets
// in a document are masked only afterwards.

#include <algorithm>

#include "results/findings/finding_formats.h"
#include "results/format/report_text.h"
#include "results/format/xml.h"

namespace heddle::results {
namespace {

using protocol::Finding;
using protocol::Results;

constexpr std::string_view kValgrindRoot = "valgrindoutput";
constexpr std::string_view kComputeSanitizerRoot = "ComputeSanitizerOutput";

std::string_view text_of(pugi::xml_node parent, const char* path) {
  return trim(parent.first_element_by_path(path).child_value());
}

protocol::StackFrame valgrind_frame(pugi::xml_node node) {
  const auto folder = text_of(node, "dir");
  const auto file = text_of(node, "file");
  return {std::string(text_of(node, "fn")),
          folder.empty() || file.starts_with('/') ? std::string(file) : cat(folder, '/', file),
          leading_count(text_of(node, "line")), std::string(text_of(node, "obj"))};
}

void add_valgrind_stacks(Finding& finding, pugi::xml_node record) {
  for (const auto part : record.children()) {
    const std::string_view name = part.name();
    if (name == "auxwhat") add_detail(finding, trim(part.child_value()));
    if (name == "xauxwhat") add_detail(finding, text_of(part, "text"));
    if (name != "stack") continue;
    const bool is_first = finding.stack.empty();
    for (const auto node : part.children("frame")) {
      const auto frame = valgrind_frame(node);
      if (is_first) {
        add_frame(finding, frame);
      } else {
        add_detail(
            finding,
            cat("  ", frame.function, " (",
                frame.line > 0 ? cat(text_of(node, "file"), ':', frame.line) : frame.module, ')'));
      }
    }
  }
}

std::string valgrind_heading(pugi::xml_node record) {
  if (!record.child("signame").empty())
    return cat("Process terminating with default action of signal ", text_of(record, "signo"), " (",
               text_of(record, "signame"), ')');
  return std::string(
      first_line(text_of(record, record.child("what").empty() ? "xwhat/text" : "what")));
}

/// Returns whether valgrind says that it finished.
bool read_valgrind(const Xml& xml, Results& into) {
  bool has_finished = false;
  std::map<std::string_view, std::size_t> positions;
  const auto read = [&](pugi::xml_node node) {
    const std::string_view name = node.name();
    if (name == "status") has_finished = text_of(node, "state") == "FINISHED";
    for (const auto pair : (name == "errorcounts" ? node : pugi::xml_node()).children("pair")) {
      if (const auto known = positions.find(text_of(pair, "unique")); known != positions.end())
        into.findings[known->second].count = std::max(1, leading_count(text_of(pair, "count")));
    }
    if (name != "error" && name != "fatal_signal") return;
    const auto heading = valgrind_heading(node);
    auto finding = valgrind_finding(heading.empty() ? text_of(node, "kind") : heading);
    if (!finding || (finding->kind == kOtherKind && !xml.is_whole(node))) return;
    add_valgrind_stacks(*finding, node);
    positions[text_of(node, "unique")] = into.findings.size();
    into.findings.push_back(std::move(*finding));
  };
  for (const auto node : xml.root().children()) read(node);
  // A forked child that shares the file closes the root before its parent is done.
  for (auto node = xml.root().next_sibling(); !node.empty(); node = node.next_sibling()) read(node);
  return has_finished;
}

protocol::StackFrame compute_sanitizer_frame(pugi::xml_node node) {
  return {std::string(text_of(node, "func")), std::string(text_of(node, "path")),
          leading_count(text_of(node, "line")), std::string(text_of(node, "module"))};
}

std::string index_of(pugi::xml_node index) {
  return cat('(', text_of(index, "x"), ',', text_of(index, "y"), ',', text_of(index, "z"), ')');
}

void read_compute_sanitizer(const Xml& xml, Results& into) {
  for (const auto record : xml.root().children("record")) {
    const auto heading = first_line(text_of(record, "what/text"));
    auto finding = compute_sanitizer_finding(heading.empty() ? text_of(record, "kind") : heading);
    const auto level = text_of(record, "level");
    if (level == "Info" || (finding.kind == kOtherKind && !xml.is_whole(record))) continue;
    if (level == "Warning" && finding.kind != protocol::kNotChecked) finding.level = "warning";
    const auto kind = text_of(record, "kind");
    if (kind == "SyncLog") continue;  // `--racecheck-trace-sync` also lists correct barriers
    if (finding.kind == kOtherKind && contains(ascii_lower(kind), "hazard"))
      finding.kind = "data-race";
    // For a race, the location of each access is nested deeper in the record.
    const auto where = record.find_node(
        [](pugi::xml_node node) { return std::string_view(node.name()) == "where"; });
    if (!where.empty()) add_frame(finding, compute_sanitizer_frame(where));
    for (const char* stack : {"deviceStack", "hostStack", "hostAccessStack"}) {
      for (const auto frame : record.child(stack).children("frame"))
        add_frame(finding, compute_sanitizer_frame(frame));
    }
    if (const auto who = record.child("who"); !who.child("threadIdx").empty()) {
      add_detail(finding, cat("by thread ", index_of(who.child("threadIdx")), " in block ",
                              index_of(who.child("blockIdx"))));
    }
    into.findings.push_back(std::move(finding));
  }
}

}  // namespace

bool is_sanitizer_document(std::string_view head) {
  const auto root = xml_root_name(head);
  return root == kValgrindRoot || root == kComputeSanitizerRoot;
}

void read_sanitizer_document(const Document& document, Results& into) {
  const Xml xml(document.content);
  const bool is_valgrind = xml_root_name(document.content) == kValgrindRoot;
  const std::string_view tool = is_valgrind ? "valgrind" : "compute-sanitizer";
  bool has_finished = true;
  if (is_valgrind) {
    has_finished = read_valgrind(xml, into);
  } else {
    read_compute_sanitizer(xml, into);
  }
  if (has_finished && !xml.root().empty() && xml.is_whole(xml.root())) {
    mark_checked(into, tool);
  } else {
    into.findings.push_back(sanitizer_finding(
        tool, protocol::kNotChecked, cat(tool, " did not get to the end of ", document.path)));
  }
  xml.check();
}

}  // namespace heddle::results
