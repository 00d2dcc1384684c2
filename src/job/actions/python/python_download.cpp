#include "job/actions/python/python_download.h"

#include "job/actions/common/tools.h"
#include "job/actions/python/python_finder.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::actions {
namespace {

struct Order {
  std::string installer;
  std::string constraint;
  bool free_threaded = false;
  std::string folder;
};

void install_with_uv(const Invocation& step, const Order& order) {
  // By default uv also links the interpreter into the user's ~/.local/bin.
  run_tool(step,
           {order.installer, "python", "install",
            cat("cpython", order.constraint, order.free_threaded ? "+freethreaded" : "")},
           {{"UV_PYTHON_INSTALL_DIR", order.folder},
            {"UV_PYTHON_BIN_DIR", order.folder + "/links"},
            {"UV_NO_CACHE", "1"}});
}

void install_with_conda(const Invocation& step, const Order& order) {
  Strings argv = {order.installer, "create", "--yes", "--quiet", "--prefix", order.folder};
  argv.insert(argv.end(),
              {"--override-channels", "--channel", "conda-forge", "python" + order.constraint});
  if (order.free_threaded) argv.emplace_back("python-freethreading");
  // The user's own conda folders may be read-only here, and the job should not fill them.
  const auto root = parent_path(python_downloads(step)) + "/conda";
  StringMap variables = {{"CONDA_PKGS_DIRS", root + "/pkgs"}, {"CONDA_REGISTER_ENVS", "false"}};
  if (file_name(order.installer) == "micromamba") variables["MAMBA_ROOT_PREFIX"] = root;
  run_tool(step, argv, variables);
}

}  // namespace

void download_python(const Invocation& step, const PythonRange& range) {
  if (range.constraints().empty()) throw Error("no version lies in that range");
  Strings failures;
  for (const std::string_view name : {"uv", "micromamba", "mamba", "conda"}) {
    const auto installer = find_tool(step, name);
    if (installer.empty()) continue;
    for (const auto& constraint : range.constraints()) {
      const auto identity = cat(constraint, range.free_threaded() ? "t" : "");
      const Order order{installer, constraint, range.free_threaded(),
                        cat(python_downloads(step), '/', folder_name_for(name, identity))};
      try {
        fill_once(step, order.folder, [&] {
          step.job.log(cat("Getting Python ", range.text(), " with ", name));
          (name == "uv" ? install_with_uv : install_with_conda)(step, order);
        });
        return;
      } catch (const Error& error) {
        failures.emplace_back(error.what());
      }
    }
  }
  throw Error(failures.empty() ? "there is no uv, micromamba, mamba or conda on PATH to get it with"
                               : join(failures, "\n"));
}

}  // namespace heddle::actions
