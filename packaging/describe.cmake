# Has the program PROGRAM write its man page, completions and schemas, laid out under SHARE.
function(describe file)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY "${SHARE}/${folder}")
  execute_process(COMMAND "${PROGRAM}" ${ARGN} OUTPUT_FILE "${SHARE}/${file}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

describe(man/man1/heddle.1 help --man)
execute_process(COMMAND gzip -9nf "${SHARE}/man/man1/heddle.1" COMMAND_ERROR_IS_FATAL ANY)
describe(bash-completion/completions/heddle completion bash)
# Debian's zsh looks in the first under /usr, and in the second under /usr/local.
describe(zsh/vendor-completions/_heddle completion zsh)
describe(zsh/site-functions/_heddle completion zsh)
describe(fish/vendor_completions.d/heddle.fish completion fish)
describe(heddle/config.schema.json schema machine)
describe(heddle/heddle.schema.json schema repository)
