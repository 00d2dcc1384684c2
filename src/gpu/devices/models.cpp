#include "gpu/devices/models.h"

#include <algorithm>
#include <array>

#include "protocol/gpus.h"

namespace heddle::gpu {
namespace {

using protocol::kAmd;
using protocol::kNvidia;

struct Names {
  std::string_view arch;
  std::string_view names;
};

constexpr auto kModels = std::to_array<Names>({
    {"sm_37", "k80"},
    {"sm_60", "p100"},
    {"sm_61", "p40"},
    {"sm_70", "v100 v100s titanv"},
    {"sm_75", "t4 2080ti"},
    {"sm_80", "a100 a800 a30"},
    {"sm_86", "a10 a10g a16 a40 a2000 a4000 a4500 a5000 a5500 a6000 3060 3070 3080 3090"},
    {"sm_89", "l4 l20 l40 l40s 4060 4070 4080 4090 4000ada 5000ada 6000ada"},
    {"sm_90", "h20 h100 h200 h800 gh200"},
    {"sm_100", "b100 b200 gb200"},
    {"sm_103", "b300 gb300"},
    {"sm_120", "5060 5070 5080 5090 pro4000 pro5000 pro6000"},
    {"sm_121", "gb10"},
    {"gfx906", "mi50 mi60"},
    {"gfx908", "mi100"},
    {"gfx90a", "mi210 mi250 mi250x"},
    {"gfx942", "mi300a mi300x mi308 mi308x mi325 mi325x"},
    {"gfx950", "mi350x mi355 mi355x"},
    {"gfx1100", "w7800 w7900 7900xt 7900xtx"},
    {"gfx1201", "r9700 9070xt"},
});

constexpr auto kSeries = std::to_array<Names>({
    {"gfx90a", "mi200 mi2xx"}, {"gfx942", "mi300 mi30x mi3xx"},
    {"gfx950", "mi350 mi35x"}, {"gfx906", "vega20"},
    {"gfx908", "cdna1"},       {"gfx90a", "cdna2"},
    {"gfx94?", "cdna3"},       {"gfx950", "cdna4"},
    {"gfx103?", "rdna2"},      {"gfx11??", "rdna3"},
    {"gfx120?", "rdna4"},      {"gfx1030", "navi21"},
    {"gfx1100", "navi31"},     {"gfx1101", "navi32"},
    {"gfx1102", "navi33"},     {"gfx1200", "navi44"},
    {"gfx1150", "strixpoint"}, {"gfx1151", "strixhalo"},
    {"gfx1201", "navi48"},
});

constexpr auto kGenerations = std::to_array<Names>({
    {"sm_6?", "pascal"},
    {"sm_70/sm_72", "volta"},
    {"sm_75", "turing"},
    {"sm_80/sm_86/sm_87", "ampere"},
    {"sm_89", "ada lovelace"},
    {"sm_90", "hopper"},
    {"sm_1??", "blackwell"},
});

struct Family {
  std::string_view names;
  std::string_view model;
  /// A "SIZE=GPUS" entry for each size whose number of GPUs differs from `gpus`.
  std::string_view sizes;
  std::size_t gpus = 1;
};

constexpr auto kFamilies = std::to_array<Family>({
    {"g4dn", "t4", "12xlarge=4 metal=8"},
    {"g5g", "t4g", "16xlarge=2 metal=2"},
    {"g5", "a10", "12xlarge=4 24xlarge=4 48xlarge=8"},
    {"g4ad", "v520", "8xlarge=2 16xlarge=4"},
    {"g6 gr6 g6f", "l4", "12xlarge=4 24xlarge=4 48xlarge=8"},
    {"g6e", "l40s", "12xlarge=4 24xlarge=4 48xlarge=8"},
    {"p3", "v100", "8xlarge=4 16xlarge=8"},
    {"p3dn", "v100", "", 8},
    {"p4d p4de", "a100", "", 8},
    {"p5", "h100", "48xlarge=8"},
    {"p5e p5en", "h200", "", 8},
});

constexpr auto kAmdProducts = std::to_array<std::pair<std::uint64_t, std::string_view>>({
    {0x738c, "Instinct MI100"},     {0x738e, "Instinct MI100"},
    {0x7408, "Instinct MI250X"},    {0x740c, "Instinct MI250X/MI250"},
    {0x740f, "Instinct MI210"},     {0x7410, "Instinct MI210 VF"},
    {0x74a0, "Instinct MI300A"},    {0x74a1, "Instinct MI300X"},
    {0x74a2, "Instinct MI308X"},    {0x74a5, "Instinct MI325X"},
    {0x74a8, "Instinct MI308X HF"}, {0x74a9, "Instinct MI300X HF"},
    {0x74b5, "Instinct MI300X VF"}, {0x74b6, "Instinct MI308X VF"},
    {0x74b9, "Instinct MI325X VF"}, {0x74bd, "Instinct MI300X HF"},
    {0x75a0, "Instinct MI350X"},    {0x75a3, "Instinct MI355X"},
    {0x75b0, "Instinct MI350X VF"}, {0x75b3, "Instinct MI355X VF"},
    {0x7448, "Radeon PRO W7900"},   {0x745e, "Radeon PRO W7800"},
});

/// Returns each run of neighbouring words in `product`, joined. A run that is followed by "Ti",
/// "Super" or "Ada" is left out, because it is only the start of another model's name.
Strings phrases_of(std::string_view product) {
  const auto parts = name_words(product);
  Strings phrases;
  for (std::size_t first = 0; first < parts.size(); ++first) {
    std::string phrase;
    for (std::size_t last = first; last < parts.size(); ++last) {
      phrase += parts[last];
      if (last + 1 == parts.size() || !among(parts[last + 1], "ti super ada"))
        phrases.push_back(phrase);
    }
  }
  return phrases;
}

}  // namespace

bool is_numbered(std::string_view word, std::string_view prefix, std::size_t digits) {
  return word.starts_with(prefix) && word.size() >= prefix.size() + digits &&
         all_digits(word.substr(prefix.size(), digits));
}

Strings name_words(std::string_view name) {
  auto text = ascii_lower(name);
  std::ranges::replace_if(text, [](char c) { return !is_alphanumeric(c); }, ' ');
  return words(text);
}

std::optional<Model> find_model(std::string_view word) {
  const auto plain = without_prefix(without_prefix(word, "rtx"), "rx");
  for (const auto& [arch, names] : kSeries) {
    if (among(word, names)) return Model{kAmd, arch, true};
  }
  for (const auto& [arch, names] : kModels) {
    if (among(plain, names)) return Model{vendor_of_arch(arch), arch};
  }
  for (const std::string_view form : {"nvl", "pcie"}) {
    if (word.ends_with(form) && word.size() > form.size())
      return find_model(word.substr(0, word.size() - form.size()));
  }
  if ((word.starts_with("rtx") && word.size() > 3) || is_numbered(word, "gtx", 3))
    return Model{kNvidia, ""};
  if (is_numbered(word, "mi", 2) || is_numbered(word, "rx", 4)) return Model{kAmd, ""};
  return std::nullopt;
}

std::optional<Model> find_model_in(std::string_view product) {
  std::optional<Model> found;
  for (const auto& phrase : phrases_of(product)) {
    if (const auto model = find_model(phrase); model && (!found || found->arch.empty()))
      found = model;
  }
  return found;
}

bool is_model(std::string_view product, std::string_view word) {
  const auto phrases = phrases_of(product);
  const auto is_variant = [&](std::string_view names, char letter) {
    return among(word, names) && has(phrases, cat(word, letter));
  };
  // Settings may call an RTX 4090 just "4090".
  return has(phrases, word) ||
         (!has(phrases, "rtx") && has(phrases, without_prefix(word, "rtx"))) ||
         is_variant("a10", 'g') || is_variant("v100", 's') ||
         (is_numbered(word, "mi", 2) && has(phrases, cat(word, 'x')));
}

std::string arch_name(std::string_view text) {
  auto name = ascii_lower(text.substr(0, text.find(':')));
  if (is_numbered(name, "gfx", 1)) {
    auto number = replace_all(name.substr(3), "x", "?");
    if (number == "9" || (number.size() == 2 && number[0] == '1')) number += "??";
    return number.size() == 3 || number.size() == 4 ? "gfx" + number : "";
  }
  if (!name.starts_with("sm") && !contains(name, ".")) return {};
  name = replace_all(without_prefix(without_prefix(name, "sm"), "_"), ".", "");
  if (name.ends_with('a') || name.ends_with('f')) name.pop_back();
  return all_digits(name) && (name.size() == 2 || name.size() == 3) ? "sm_" + name : "";
}

std::string_view nvidia_generation(std::string_view word) {
  const auto* found = std::ranges::find_if(
      kGenerations, [&](const Names& each) { return among(word, each.names); });
  return found == kGenerations.end() ? "" : found->arch;
}

std::string_view vendor_of_arch(std::string_view arch) {
  if (arch.starts_with("sm_")) return kNvidia;
  return arch.starts_with("gfx") ? kAmd : "";
}

std::optional<InstanceType> find_instance_type(std::string_view family, std::string_view size) {
  const auto* found = std::ranges::find_if(
      kFamilies, [&](const Family& each) { return among(family, each.names); });
  // Without a size, a word as short as "p3" is too ambiguous to be read as an instance type.
  const bool sized = size.ends_with("xlarge") || size == "metal";
  if (found == kFamilies.end() || (!sized && family.size() < 3)) return std::nullopt;
  for (const auto& entry : words(found->sizes)) {
    if (entry.starts_with(cat(size, '=')))
      return InstanceType{found->model, static_cast<std::size_t>(entry.back() - '0')};
  }
  return InstanceType{found->model, found->gpus};
}

std::string amd_product(std::uint64_t device_id) {
  for (const auto& [id, name] : kAmdProducts) {
    if (id == device_id) return cat("AMD ", name);
  }
  return {};
}

bool is_amd_apu(std::string_view arch) {
  return arch.starts_with("gfx115") ||
         among(arch, "gfx902 gfx909 gfx90c gfx1013 gfx1033 gfx1035 gfx1036 gfx1037 gfx1103");
}

}  // namespace heddle::gpu
