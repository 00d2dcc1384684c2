#include "rigs/example_project.h"

#include "rigs/paths.h"

namespace heddle::test {

void copy_example(Project& project, const std::string& folder, bool optimized) {
  project.shell(cat("mkdir -p ", folder, " && cd ", folder, " && tar -c -C ",
                    shell_quote(source_path("examples/matmul")), " --exclude=./build . | tar -x",
                    optimized ? "" : " && sed -i s/RelWithDebInfo/Debug/ CMakePresets.json"));
  if (const auto nvcc = get_variable("HEDDLE_TEST_NVCC"); !nvcc.empty())
    project.environment["CUDACXX"] = nvcc;
}

Strings shown(const Project& project, const std::string& filter, const std::string& folder) {
  return words(project.shell(cat("set -o pipefail; \"$HEDDLE\" show --json -C ", folder,
                                 " | jq -r ", shell_quote(filter))),
               "\n");
}

}  // namespace heddle::test
