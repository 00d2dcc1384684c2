#pragma once

#include <string_view>

// The targets for what a stranger can send: a request, a webhook's delivery, an artifact.
namespace heddle::fuzz {

/// The input is all that a client sends on one connection.
void take_http(std::string_view bytes);
/// The first line of the input is the event, and the rest is the body, which gets a valid
/// signature.
void take_webhook(std::string_view bytes);
void take_zip(std::string_view bytes);

}  // namespace heddle::fuzz
