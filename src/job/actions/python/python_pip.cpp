#include "job/actions/python/python_pip.h"

#include "job/actions/common/tools.h"
#include "support/base/digest.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"

namespace heddle::actions {
namespace {

// `ensurepip` takes seconds. So pip is unpacked and compiled once, into a folder in the tool cache
// (the seed), and each job only copies that folder. The scripts run on Python 2.7 and 3.

/// The script that fills the seed. The base interpreter runs it, with the seed's folder as the
/// argument.
constexpr std::string_view kMakeSeed =
    R"(import compileall, glob, os, shutil, sys, sysconfig, zipfile
seed = sys.argv[1]
bundled = os.path.join(os.path.dirname(os.__file__), 'ensurepip', '_bundled')
names = ['pip'] + ['setuptools'] * (sys.version_info < (3, 12))
def wheels_in(folder):
    return [w for n in names for w in sorted(glob.glob(os.path.join(folder, n + '-*.whl')))[-1:]]
wheels = wheels_in(bundled) or wheels_in(sysconfig.get_config_var('WHEEL_PKG_DIR') or bundled)
for wheel in wheels:
    zipfile.ZipFile(wheel).extractall(seed)
if not os.path.isdir(os.path.join(seed, 'pip')):
    try:
        import pip
    except ImportError:
        sys.exit('it has neither ensurepip nor pip; on Debian and Ubuntu, install python3-venv')
    packages = os.path.dirname(os.path.dirname(pip.__file__))
    for name in os.listdir(packages):
        if name == 'pip' or name.startswith('pip-') and name.endswith('.dist-info'):
            shutil.copytree(os.path.join(packages, name), os.path.join(seed, name))
    # Debian leaves out the list of files, without which pip will not upgrade itself.
    files = [os.path.relpath(os.path.join(d, f), seed) for d, _, fs in os.walk(seed) for f in fs]
    for name in os.listdir(seed):
        if name != 'pip':
            with open(os.path.join(seed, name, 'RECORD'), 'w') as record:
                record.writelines(f + ',,\n' for f in files + [name + '/RECORD'])
compileall.compile_dir(seed, quiet=1)
)";

/// The script that copies the seed. The interpreter that needs pip runs it, from a folder that has
/// a link to the seed.
constexpr std::string_view kPlantSeed = R"(import os, subprocess, sys, sysconfig
seed = os.path.realpath(os.path.join(os.path.dirname(__file__), 'seed'))
packages = sysconfig.get_path('purelib')
if not os.path.isdir(packages):
    os.makedirs(packages)
if not os.path.isdir(os.path.join(packages, 'pip')):
    subprocess.check_call(['cp', '-pR', seed + '/.', packages])
    for suffix in ('', '%d' % sys.version_info[0], '%d.%d' % sys.version_info[:2]):
        script = os.path.join(os.path.dirname(sys.executable), 'pip' + suffix)
        with open(script, 'w') as out:
            out.write("#!/bin/sh\nexec '%s' -m pip \"$@\"\n" % sys.executable.replace("'", "'\\''"))
        os.chmod(script, 0o755)
)";

std::string seed_of(const Invocation& step, const Interpreter& base) {
  // Containers of different images share the tool cache, and can have different interpreters at the
  // same path. So the seed is named after the executable's digest.
  auto seed = cat(lookup(step.environment, "RUNNER_TOOL_CACHE"), "/heddle-python/pip/",
                  folder_name_for(base.version.text(), sha256_of_file(base.program)));
  fill_once(step, seed,
            [&] { run_tool(step, {base.program, "-Esc", std::string(kMakeSeed), seed}); });
  return seed;
}

}  // namespace

void add_pip(const Invocation& step, const Interpreter& base, const std::string& python,
             const std::string& library) {
  const auto package = library + (exists(library + "/ensurepip") ? "/_heddle_pip" : "/ensurepip");
  make_directories(package);
  make_link(seed_of(step, base), package + "/seed");
  write_file(package + "/__init__.py", "");
  write_file(package + "/__main__.py", kPlantSeed);
  run_tool(step, {python, "-Es", package + "/__main__.py"});
}

}  // namespace heddle::actions
