#include "job/log/artifact_subjects.h"

#include "job/log/container_paths.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::job {
namespace {

constexpr std::size_t kMostSubjects = 500;

/// Whether `text` is "sha256:", "sha384:" or "sha512:" and as many hexadecimal digits as that
/// gives.
bool is_image_digest(std::string_view text) {
  const auto parts = split(text, ':');
  return parts.size() == 2 && among(parts[0], "sha256 sha384 sha512") &&
         parts[0] == cat("sha", parts[1].size() * 4) &&
         parts[1].find_first_not_of("0123456789abcdefABCDEF") == kNotFound;
}

/// Returns the scheme in lower case, or "" if the line does not start with "SCHEME://".
std::string scheme_of_line(std::string_view line) {
  const auto end = line.find("://");
  const auto scheme = ascii_lower(line.substr(0, end));
  const bool is_scheme =
      end != kNotFound && is_letter(line[0]) &&
      scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+.-") == kNotFound;
  return is_scheme ? scheme : "";
}

}  // namespace

ArtifactSubjects::Subject ArtifactSubjects::read_file_at(std::string_view path) const {
  auto file = resolve_path(step_environment_.workspace, path);
  if (!exists(file)) file = path_outside_action(file, step_environment_);
  if (!is_file(file))
    throw Error(cat(quote(path), " is no file; a relative path starts at the workspace"));
  return {file_name(file), "sha256:" + to_hex(sha256_of_file(file)), "file"};
}

ArtifactSubjects::Subject ArtifactSubjects::read_line(std::string_view line) const {
  if (contains(line, "=")) throw Error("GitHub allows no \"=\" in an entry");
  const auto scheme = scheme_of_line(line);
  if (!scheme.empty()) line.remove_prefix(scheme.size() + 3);
  if (scheme == "file") return read_file_at(line);
  if (!scheme.empty() && scheme != "oci")
    throw Error("an entry's scheme must be file:// or oci://");
  const auto at = line.rfind('@');
  if (at != kNotFound && at > 0 && is_image_digest(line.substr(at + 1)))
    return {std::string(line.substr(0, at)), ascii_lower(line.substr(at + 1)), "oci"};
  if (scheme == "oci") throw Error("an image must be written as NAME@sha256:DIGEST");
  return read_file_at(line);
}

void ArtifactSubjects::declare(std::string_view text) {
  if (text.size() > kMebibyte) throw Error("it is larger than the limit of 1 MiB");
  auto all = subjects_;
  int number = 0;
  for (const auto& raw : split(text, '\n')) {
    ++number;
    const auto line = trim(raw);
    if (line.empty() || line.starts_with('#')) continue;
    try {
      const auto subject = read_line(line);
      if (all.try_emplace(subject.name, subject).first->second.digest != subject.digest)
        throw Error(cat(quote(subject.name), " is declared already, with another digest"));
      if (all.size() > kMostSubjects)
        throw Error(cat("a job can declare ", kMostSubjects, " artifacts at most"));
    } catch (const Error& error) {
      throw Error(cat("line ", number, ": ", error.what()));
    }
  }
  subjects_ = std::move(all);
}

std::string ArtifactSubjects::list() const {
  expr::Array subjects;
  for (const auto& [name, subject] : subjects_) {
    subjects.emplace_back(
        expr::Object{{"name", name}, {"digest", subject.digest}, {"kind", subject.kind}});
  }
  return expr::to_json(expr::Object{{"version", 1}, {"subjects", std::move(subjects)}});
}

}  // namespace heddle::job
