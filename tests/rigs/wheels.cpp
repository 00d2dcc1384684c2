#include "rigs/wheels.h"

#include "support/base/digest.h"

namespace heddle::test {

void offer_wheel(Project& project, const std::string& name, const std::string& version) {
  project.environment["PIP_NO_INDEX"] = "1";
  project.environment["PIP_CONFIG_FILE"] = "/dev/null";
  // pip splits this at spaces.
  project.environment["PIP_FIND_LINKS"] =
      "file://" + url_encoded(project.path("../wheels"), "/-_.");
  const auto release = cat(name, '-', version);
  const auto folder = cat("../wheels/", release, '/');
  const auto facts = cat(folder, release, ".dist-info/");
  project.write(cat(folder, name, ".py"), cat("def main(): print('", name, ' ', version, "')\n"));
  project.write(cat(folder, release, ".data/headers/", name, ".h"), "");
  project.write(facts + "METADATA",
                cat("Metadata-Version: 2.1\nName: ", name, "\nVersion: ", version, '\n'));
  project.write(facts + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
  project.write(facts + "RECORD", "");
  project.write(facts + "entry_points.txt",
                cat("[console_scripts]\nrun-", name, " = ", name, ":main\n"));
  project.shell(cat("cd ", folder, " && /usr/bin/python3 -m zipfile -c ../", release,
                    "-py3-none-any.whl * && rm -r \"$PWD\""));
}

std::string system_python_version(const Project& project) {
  return project.shell("/usr/bin/python3 -c 'import platform; print(platform.python_version())'");
}

void keep_to_system_python(Project& project) {
  project.environment["PATH"] = project.path("../bin") + ":/usr/bin:/bin";
  for (const auto& name : words("uv micromamba mamba conda"))
    project.write("../bin/" + name, "#!/bin/sh\necho there is no network >&2\nexit 1\n");
}

}  // namespace heddle::test
