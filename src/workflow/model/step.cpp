#include "workflow/model/step.h"

#include <algorithm>
#include <map>

namespace heddle::workflow {
namespace {

constexpr std::size_t kMaxIdLength = 100;

std::string generated_id(const std::optional<Reference>& uses) {
  if (!uses) return "__run";
  if (uses->kind == Reference::Kind::local) return "__self";
  auto id = cat("__", uses->repository);
  std::ranges::replace_if(id, [](char c) { return !is_alphanumeric(c) && c != '-'; }, '_');
  return id;
}

}  // namespace

std::optional<Reference> Reference::parse(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (text.starts_with("docker://")) {
    return Reference{Kind::docker, std::string(without_prefix(text, "docker://")), "", ""};
  }
  if (text.starts_with("./") || text.starts_with(".\\")) {
    return Reference{Kind::local, "", join(words(text.substr(2), "/\\"), "/"), ""};
  }
  const auto halves = split(text, '@');
  auto segments = words(replace_all(halves[0], "\\", "/"), "/");
  if (halves.size() != 2 || halves[1].empty() || segments.size() < 2) return std::nullopt;
  const auto repository = cat(segments[0], '/', segments[1]);
  segments.erase(segments.begin(), segments.begin() + 2);
  return Reference{Kind::repository, repository, join(segments, "/"), halves[1]};
}

std::string Reference::repository_key() const {
  return cat(ascii_lower(repository), '@', ref);
}

std::string Step::written_name() const {
  if (auto name = (*this)["name"].text(); !name.empty()) return name;
  return cat("Run ", first_line(trim((*this)[uses ? "uses" : "run"].text())));
}

bool Step::answers_to(std::string_view name) const {
  const auto action = (*this)["uses"].text();
  return name == written_name() || (has_own_id && equals_ignoring_case(name, id)) ||
         (uses && (name == action || name == action.substr(0, action.find('@'))));
}

std::vector<Step> read_steps(const Node& steps) {
  std::vector<Step> read;
  std::map<std::string, int> uses_of_id;
  for (const auto& node : steps.items) {
    Step step{&node, node["id"].text(), false, Reference::parse(node["uses"].text())};
    step.has_own_id = !step.id.empty();
    if (!step.has_own_id) {
      step.id = generated_id(step.uses);
      if (const int count = ++uses_of_id[ascii_lower(step.id)]; count > 1)
        step.id += cat('_', count);
    }
    read.push_back(std::move(step));
  }
  return read;
}

void check_id(std::string_view id, Position position, const Reporter& reporter) {
  if (id.empty() || expr::has_expression(id)) return;  // the schema has reported these
  if (!is_identifier(id) || id.size() > kMaxIdLength) {
    reporter.error(position, "id", cat(quote(id), " is not a valid id"),
                   cat("use a letter or _, then letters, digits, _ and -, up to ", kMaxIdLength,
                       " characters"));
  } else if (id.starts_with("__")) {
    reporter.error(position, "id", cat(quote(id), " is not a valid id"),
                   "ids that start with __ are reserved");
  }
}

void check_steps(const Node& steps, const Reporter& reporter) {
  std::map<std::string, int> lines;
  for (const auto& step : steps.items) {
    if (const auto& id = step["id"]; !id.text().empty()) {
      check_id(id.text(), id.position, reporter);
      if (const auto [first, is_new] = lines.emplace(ascii_lower(id.text()), id.position.line);
          !is_new) {
        reporter.error(
            id.position, "id",
            cat("the step id ", quote(id.text()), " is already used on line ", first->second),
            "rename one");
      }
    }
    const auto& uses = step["uses"];
    if (!uses.text().empty() && !uses.has_expressions() && !Reference::parse(uses.text())) {
      reporter.error(uses.position, "uses", cat(quote(uses.text()), " names no action"),
                     "write OWNER/REPO[/PATH]@REF, ./PATH or docker://IMAGE");
    }
  }
}

}  // namespace heddle::workflow
