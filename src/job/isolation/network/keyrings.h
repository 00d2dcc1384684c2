#pragma once

namespace heddle::isolation {

/// Denies this process and its descendants the kernel's keyrings, which no namespace hides and
/// which hold such things as Kerberos tickets. It needs CAP_SYS_ADMIN in the process's user
/// namespace. Throws `Error`.
void deny_keyrings();

}  // namespace heddle::isolation
