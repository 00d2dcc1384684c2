#include "cli/options/options.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>

#include "support/base/error.h"
#include "support/base/units.h"

namespace heddle::cli {

void Options::value(const char* names, const char* shown, std::string& into, const char* help,
                    std::string_view choices) {
  app_->add_option(names, into)->type_name(shown)->take_last();
  description_.parameters.push_back({split(names, ','), shown, help, words(choices), heading_});
}

// The values come through a callback, since CLI11 would split a value such as "[a, b]" on its way
// into a list.
void Options::values(const char* names, const char* shown, Strings& into, const char* help) {
  const auto keep = [&into](const CLI::results_t& given) {
    into = given;
    return true;
  };
  app_->add_option(names, CLI::callback_t(keep))->type_name(shown)->take_all();
  description_.parameters.push_back({split(names, ','), shown, help, {}, heading_});
}

void Options::flag(const char* names, bool& into, const char* help) {
  app_->add_flag(names, into);
  description_.parameters.push_back({split(names, ','), "", help, {}, heading_});
}

Options::Options(const std::string& name, const std::string& about, const Strings& examples)
    : app_(std::make_unique<CLI::App>("", "heddle " + name)), description_{name, about} {
  for (const auto& example : examples)
    description_.examples.emplace_back(trim(cat("heddle ", name, ' ', example)));
}

Options::~Options() = default;

void Options::mention(const char* shown, const char* help, Strings choices) {
  description_.operands += cat(' ', shown);
  description_.parameters.push_back(
      {{}, words(shown, "[]-. ").at(0), help, std::move(choices), "Arguments"});
}

void Options::positional(const char* shown, std::string& into, const char* help, Strings choices) {
  mention(shown, help, std::move(choices));
  app_->add_option(description_.parameters.back().value, into);
}

void Options::positionals(const char* shown, Strings& into, const char* help) {
  mention(shown, help);
  app_->add_option(description_.parameters.back().value, into);
}

void Options::parse(Strings arguments) {
  CLI::App& app = *app_;
  app.allow_extras();
  std::ranges::reverse(arguments);
  try {
    app.parse(std::move(arguments));
  } catch (const CLI::CallForHelp&) {
    std::ranges::stable_partition(description_.parameters, std::not_fn(&Parameter::is_flag));
    throw HelpWanted(description_);
  } catch (const CLI::ParseError& error) {
    throw InvalidInput(cat(error.what(), "; see ", app.get_name(), " --help"));
  }
  const auto extras = app.remaining();
  if (extras.empty()) return;
  Strings known;
  for (const auto* option : app.get_options()) {
    for (const auto& name : option->get_lnames()) known.push_back("--" + name);
  }
  const auto name = extras[0].substr(0, extras[0].find('='));
  const auto near = closest(name, known);
  throw InvalidInput(cat(name.starts_with('-') ? "unknown flag " : "unexpected argument ",
                         quote(name),
                         near.empty() ? cat("; see ", app.get_name(), " --help")
                                      : cat("; did you mean ", quote(near), '?')));
}

std::size_t parse_count(std::string_view flag, const std::string& text) {
  if (text.empty()) return 0;
  if (!all_digits(text) || text.size() > 6)
    throw InvalidInput(cat(flag, ' ', quote(text), ": expected a whole number"));
  return std::stoul(text);
}

double parse_time(std::string_view flag, const std::string& text) {
  const double seconds = parse_duration(text).value_or(0);
  if (seconds <= 0)
    throw InvalidInput(cat(flag, ' ', quote(text), ": expected a time such as 30m, 12h or 7d"));
  return seconds;
}

void check_choice(std::string_view flag, const std::string& value, std::string_view choices) {
  if (!has(words(choices), value))
    throw InvalidInput(cat(flag, ' ', quote(value), ": ", suggest(value, words(choices))));
}

std::string Options::parse_choice(Strings arguments, const char* shown, const char* help,
                                  const Strings& choices) {
  std::string choice;
  positional(shown, choice, help, choices);
  parse(std::move(arguments));
  if (has(choices, choice)) return choice;
  const auto noun = ascii_lower(shown);
  throw InvalidInput(
      choice.empty() ? cat("name the ", noun, ": ", join(choices))
                     : cat("unknown ", noun, ' ', quote(choice), "; ", suggest(choice, choices)));
}

Description Subcommand::describe() const {
  try {
    run({"--help"});
  } catch (const HelpWanted& wanted) {
    return *wanted.description;
  }
  throw Error(cat("heddle ", name, " has no help"));
}

}  // namespace heddle::cli
