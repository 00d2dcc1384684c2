#pragma once

#include <string>
#include <string_view>

// Slack's markup, in which <...> is a link or a mention.
namespace heddle::actions {

/// For text from elsewhere, such as a commit's message: it can neither link nor notify anybody.
[[nodiscard]] std::string slack_text(std::string_view text);
[[nodiscard]] std::string slack_link(std::string_view url, std::string_view label);

/// Links and mentions that are already written in Slack's way stay as they are.
[[nodiscard]] std::string markdown_to_slack(std::string_view markdown);

}  // namespace heddle::actions
