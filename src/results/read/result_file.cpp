#include "results/read/result_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "results/format/report_text.h"
#include "results/read/file_formats.h"
#include "results/read/text_reader.h"
#include "support/base/error.h"
#include "support/base/unicode.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::results {
namespace {

constexpr std::size_t kHeadSize = std::size_t{64} * 1024;
constexpr std::size_t kLargestText = 1024 * kMebibyte;

/// A sink throws this when it needs no more of a file.
struct StopReading {};

std::string extension_of(std::string_view path) {
  const auto name = ascii_lower(file_name(path));
  return contains(name, ".") ? name.substr(name.rfind('.') + 1) : "";
}

std::string head_of(const ResultFile& file) {
  std::string head;
  try {
    file.read([&](std::string_view bytes) {
      head += bytes.substr(0, kHeadSize - head.size());
      if (head.size() == kHeadSize) throw StopReading();
    });
  } catch (const StopReading&) {
    return head;
  }
  return head;
}

void check_size(std::size_t size, std::size_t limit) {
  if (size > limit)
    throw Error(cat("it has ", format_bytes(size), ", and the limit is ", format_bytes(limit),
                    "; split it"));
}

std::string whole_of(const ResultFile& file) {
  check_size(file.size, kLargestDocument);
  std::string content;
  content.reserve(file.size);
  file.read([&](std::string_view bytes) {
    content += bytes;
    check_size(content.size(), kLargestDocument);
  });
  return normalize_text(content);
}

/// Returns whether anything was found.
bool read_text(const ResultFile& file, bool needs_decoding, protocol::Results& into,
               const TextHooks& hooks) {
  check_size(file.size, kLargestText);
  TextReader reader;
  bool found = false;
  std::size_t size = 0;
  const auto feed = [&](std::string_view bytes) {
    check_size(size += bytes.size(), kLargestText);
    std::string text(bytes);
    std::erase(text, '\r');
    hooks.before(text);
    reader.feed(text, into);
    found |= !into.empty();
    hooks.between();
  };
  if (needs_decoding) {
    feed(whole_of(file));
  } else {
    file.read(feed);
  }
  feed("\n");
  reader.finish(into);
  return found || !into.empty();
}

void read_or_throw(const ResultFile& file, protocol::Results& into, const TextHooks& hooks) {
  const auto raw = head_of(file);
  const bool needs_decoding = decode_text(raw) != raw;
  const auto head = normalize_text(raw);
  if (is_known_document(file.path, head)) {
    read_document({file.path, whole_of(file), file.sibling}, into);
    return;
  }
  const bool is_structured = ResultFile::is_document(file.path);
  if (is_structured && trim(head).empty()) throw Error("it is empty");
  // Catch2 writes the declaration when it starts, and the rest when it ends.
  if (raw.size() < kHeadSize && trim(head).starts_with("<?xml") &&
      !contains(trim(head).substr(1), "<"))
    throw Error("the XML is cut off; see whether the program that wrote it got to its end");
  if (is_structured && !file.is_expected) return;
  const bool is_binary = head.find('\0') != std::string::npos;
  // Damaged JUnit must not pass for a log because of the output that it quotes.
  const bool is_log = !is_binary && !(extension_of(file.path) == "xml" && contains(head, "<test"));
  if ((!is_log || !read_text(file, needs_decoding, into, hooks)) && is_structured)
    throw Error("it is damaged, or of no format that heddle knows");
}

}  // namespace

ResultFile ResultFile::on_disk(const std::string& path, std::string shown_as) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  const auto read = [path](const Sink& sink) {
    if (exists(path) && !is_file(path)) throw Error("it is no regular file");
    const Fd file = open_file(path, O_RDONLY | O_NONBLOCK);
    std::string buffer(kHeadSize, '\0');
    while (const auto count = ::read(file.get(), buffer.data(), buffer.size())) {
      if (count < 0) throw_errno("cannot read it");
      sink({buffer.data(), static_cast<std::size_t>(count)});
    }
  };
  const auto sibling = [path](std::string_view name) {
    const auto other = resolve_path(parent_path(path), name);
    return is_file(other) ? std::optional(read_text_file(other, kLargestDocument)) : std::nullopt;
  };
  return {std::move(shown_as), static_cast<std::size_t>(status.st_size), read, sibling};
}

bool ResultFile::is_document(std::string_view path) {
  return among(extension_of(path), "xml json jsonl ndjson");
}

bool ResultFile::may_hold_results(std::string_view path) {
  const auto parts = split(path, '/');
  // CMake's own logs are full of the errors that its probes are meant to meet.
  if (std::ranges::any_of(parts, [](const auto& part) {
        return among(part, "CMakeFiles node_modules site-packages");
      }))
    return false;
  const auto extension = extension_of(path);
  // A sanitizer's `log_path` gets the pid at its end.
  const bool ends_in_pid =
      extension.size() > 1 && all_digits(extension) && !contains(parts.back(), ".so.");
  return is_document(path) || among(extension, "txt log out err stdout stderr sql csv") ||
         ends_in_pid;
}

void read_result_file(const ResultFile& file, protocol::Results& into, const TextHooks& hooks) {
  try {
    read_or_throw(file, into, hooks);
  } catch (const Error& error) {
    into.findings.push_back(input_finding(
        "unreadable", cat("cannot read all of ", file.path, ": ", error.what()), file.path));
  }
}

}  // namespace heddle::results
