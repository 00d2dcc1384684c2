// Linked into a sanitized heddle. Many of its processes have neither a terminal nor anyone who
// reads their exit code, so reports go to files, which scripts/test-sanitized.sh looks for.

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() {
  // The search for leaks traces the process, which a sandbox forbids; the unit tests make it.
  // UBSan traps with an illegal instruction.
  return "log_path='" SANITIZER_REPORTS
         "/asan':detect_leaks=0:verify_asan_link_order=0:handle_sigill=1";
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
