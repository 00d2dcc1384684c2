#include "job/isolation/container/minimal_image.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "job/isolation/container/injected_programs.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/machine.h"
#include "support/os/scratch_folder.h"

namespace heddle::isolation {
namespace {

constexpr const char* kMinimalRepository = "localhost/heddle-minimal";

void import_nothing(const Engine& engine, const std::string& image) {
  const ScratchFolder folder(scratch_directory("image-"));
  const auto archive = folder.path() + "/empty.tar";
  write_file(archive, std::string(10240, '\0'));  // a tar archive without files
  engine.run_or_throw("make an empty image", {"import", archive, image});
}

/// Maps the paths in the image to the files of this machine that they get.
StringMap program_files() {
  StringMap files = {{"/bin/heddle", own_program()}, {"/bin/sh", "/bin/sh"}};
  auto libraries = own_libraries();
  std::ranges::move(libraries_of("/bin/sh", run_plainly), std::back_inserter(libraries));
  for (const auto& library : libraries) {
    files[library] = library;
    if (file_name(library) != "libc.so.6") continue;
    for (const auto& part : words("libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1")) {
      if (const auto path = cat(parent_path(library), '/', part); exists(path)) files[path] = path;
    }
  }
  return files;
}

void import_programs(const Engine& engine, const std::string& image) {
  const ScratchFolder folder(scratch_directory("image-"));
  const auto root = folder.path() + "/root";
  for (const auto& [inside, source] : program_files()) {
    make_directories(parent_path(root + inside));
    if (::symlink(source.c_str(), (root + inside).c_str()) != 0)
      throw_errno("cannot put an image together");
  }
  for (const char* name : {"/etc", "/tmp", "/usr/bin"}) make_directories(root + name);
  // With this, NVIDIA's toolkit puts its libraries where this C library looks.
  if (exists("/etc/debian_version")) write_file(root + "/etc/debian_version", "");
  ::chmod((root + "/tmp").c_str(), 01777);
  const auto archive = folder.path() + "/root.tar";
  const auto packed = capture({"",
                               {"tar", "--create", "--dereference", "--owner=0", "--group=0",
                                "--mode=a+rX", "--file", archive, "."},
                               inherited_environment(),
                               root});
  if (packed.exit_code != 0)
    throw Error("tar cannot put an image together: " + printable(first_line(packed.err)));
  engine.run_or_throw("make a minimal image",
                      {"import", "--change", "ENV PATH=/usr/bin:/bin", archive, image});
}

/// A tag begins with the time at which it was made.
void remove_images_of_killed_processes(const Engine& engine) {
  constexpr std::size_t kDay = 86'400;
  const auto tags = engine.attempt({"images", "--format", "{{.Tag}}", kMinimalRepository}).out;
  for (const auto& tag : words(tags, "\n")) {
    const auto made = parse_unsigned(tag.substr(0, tag.find('-')));
    if (made && *made + kDay < static_cast<std::size_t>(std::time(nullptr)))
      static_cast<void>(engine.attempt({"rmi", cat(kMinimalRepository, ':', tag)}));
  }
}

}  // namespace

std::string empty_image(const Engine& engine) {
  std::string image = "localhost/heddle-empty:1";
  if (!engine.has_image(image)) import_nothing(engine, image);
  return image;
}

MinimalImage::MinimalImage(const Engine& engine, std::string name, Content content)
    : engine_(engine), name_(std::move(name)) {
  if (name_.empty())
    name_ = cat(kMinimalRepository, ':', std::time(nullptr), '-', random_token().substr(0, 8));
  remove_images_of_killed_processes(engine_);
  content == Content::programs ? import_programs(engine_, name_) : import_nothing(engine_, name_);
}

MinimalImage::~MinimalImage() {
  try {
    static_cast<void>(engine_.attempt({"rmi", "--force", name_}));
  } catch (const Error&) {
    return;  // a later one removes it
  }
}

}  // namespace heddle::isolation
