#include "job/isolation/engines/image_names.h"

#include <fnmatch.h>

namespace heddle::isolation {

std::string registry_of(const std::string& image) {
  auto first = image.substr(0, image.find('/'));
  const bool is_host = contains(first, ".") || contains(first, ":") || first == "localhost";
  return contains(image, "/") && is_host ? first : "";
}

std::string substitute_image(const std::string& image, const StringMap& images) {
  const StringMap::value_type* best = nullptr;
  for (const auto& entry : images) {
    if (::fnmatch(entry.first.c_str(), image.c_str(), 0) == 0 &&
        (best == nullptr || entry.first.size() > best->first.size()))
      best = &entry;
  }
  return best == nullptr ? image : best->second;
}

Strings short_base_images(std::string_view dockerfile) {
  Strings images;
  Strings stages = {"scratch"};
  for (const auto& line : words(dockerfile, "\r\n")) {
    auto parts = words(line, " \t");
    std::erase_if(parts, [](const std::string& part) { return part.starts_with("--"); });
    const bool names_stage = parts.size() == 4 && equals_ignoring_case(parts[2], "as");
    if ((parts.size() != 2 && !names_stage) || !equals_ignoring_case(parts[0], "from")) continue;
    const auto& image = parts[1];
    if (!has_ignoring_case(stages, image) && image.find_first_of("$\\") == kNotFound &&
        registry_of(image).empty())
      images.push_back(image);
    if (names_stage) stages.push_back(parts[3]);
  }
  return images;
}

}  // namespace heddle::isolation
