#pragma once

#include <functional>

#include "job/actions_api/http.h"

namespace heddle::actions_api {

/// May throw `Refusal`, and need not read the body.
using Handler = std::function<ApiResponse(const ApiRequest&)>;

/// Reads one request from a connected socket and answers it. The socket is then to be closed.
/// SIGPIPE must be blocked.
void answer_one_request(int socket, const Handler& handler);

}  // namespace heddle::actions_api
