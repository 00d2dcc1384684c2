#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "base/text.h"

namespace CLI {
class App;
}

namespace heddle::cli {

/// The flags of one command. It keeps CLI11, which is slow to compile, in one file.
class Options {
 public:
  /// Adds options under one heading of the help.
  class Group {
   public:
    Group(Options& options, std::string heading)
        : app_(*options.app_), heading_(std::move(heading)) {}

    void value(const char* names, const char* shown, std::string& into, const char* help) const;
    void values(const char* names, const char* shown, Strings& into, const char* help) const;
    void flag(const char* names, bool& into, const char* help) const;

   private:
    CLI::App& app_;
    std::string heading_;
  };

  /// Each of `examples` follows `name`.
  Options(const std::string& name, const std::string& description, const Strings& examples);
  Options(const Options&) = delete;
  Options& operator=(const Options&) = delete;
  ~Options();

  void positional(const char* name, std::string& into, const char* help);
  void positionals(const char* name, Strings& into, const char* help);

  /// Returns false if the help was asked for, and printed. Throws `InvalidInput`.
  [[nodiscard]] bool parse(Strings arguments);

 private:
  std::unique_ptr<CLI::App> app_;
};

/// The value of `flag` as a whole number; 0 if it is empty. Throws `InvalidInput`.
[[nodiscard]] std::size_t parse_count(std::string_view flag, const std::string& text);

/// The same for a time such as "90d" or "1h30m", in seconds and above 0.
[[nodiscard]] double parse_time(std::string_view flag, const std::string& text);

constexpr const char* kDefaultIdleTime = "30m";
constexpr const char* kIdleHelp = "Close the shell after this long without input (30m)";

/// Those of `run` and `resume`.
class PauseFlags {
 public:
  void add_to(const Options::Group& group);
  /// As `Request::pause_seconds`. Throws `InvalidInput`.
  [[nodiscard]] double seconds() const;

 private:
  bool pauses_ = false;
  std::string idle_;
};

constexpr const char* kConfigHelp = "Settings (~/.config/heddle/config.yml)";

}  // namespace heddle::cli
