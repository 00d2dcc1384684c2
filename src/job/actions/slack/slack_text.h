#pragma once

#include <string>
#include <string_view>

// Slack's markup, in which <...> is a link or a mention.
namespace heddle::actions {

/// Escapes untrusted text, such as a commit's message, so that it can neither link nor notify.
[[nodiscard]] std::string slack_text(std::string_view text);
[[nodiscard]] std::string slack_link(std::string_view url, std::string_view label);

/// Converts Markdown. Links and mentions that are already in Slack's markup stay as they are.
[[nodiscard]] std::string markdown_to_slack(std::string_view markdown);

}  // namespace heddle::actions
