#include "gpu/devices/labels.h"

#include <algorithm>

#include "gpu/devices/models.h"
#include "support/base/units.h"

namespace heddle::gpu {
namespace {

/// Returns `word` as a number of GPUs, or 0 if it is not a number from 1 to `most`. A larger number
/// in a label is an amount of memory or of cores.
std::size_t count_in(std::string_view word, std::size_t most = 8) {
  const auto count = parse_unsigned(word).value_or(0);
  return word.starts_with('0') || count > most ? 0 : count;
}

/// Splits a label into words. A name that is written in several parts, such as "rtx-pro-6000",
/// becomes one word.
Strings words_of(const std::string& label) {
  Strings joined;
  const auto text = replace_all(replace_all(ascii_lower(label), "x86_64", "x64"), "sm_", "sm");
  for (auto word : name_words(text)) {
    word.erase(std::min(word.find("sxm", 1), word.size()));  // a product name may omit "SXM"
    const auto last = joined.empty() ? "" : joined.back();
    const bool is_number = std::ranges::count_if(word, is_digit) >= 3;
    const bool begins_name =
        (among(last, "rtx rtxpro gtx rx") && is_number) ||
        among(cat(last, '-', word), "rtx-pro strix-halo strix-point titan-v") ||
        (last == "sm" && word.size() > 1 && !arch_name(last + word).empty());
    const bool ends_name = among(word, "ti super ada xt xtx") && !last.empty() &&
                           (find_model(last) || find_model(last + word)) &&
                           std::ranges::count_if(last, is_digit) == 4;
    if (begins_name || ends_name) {
      joined.back() += word;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

/// Returns whether `word` has the form of a GPU model name: one or two letters, a number and
/// perhaps another letter, or a bare number such as 2080.
bool looks_like_model(std::string_view word) {
  const auto letters = std::min(word.find_first_of("0123456789"), word.size());
  auto number = word.substr(letters);
  if (letters == 0)
    return is_numbered(word, "", 4) && word.size() <= 6 && word[1] == '0' && word[2] >= '5' &&
           word[3] == '0';
  if (!number.empty() && is_letter(number.back())) number.remove_suffix(1);
  const bool is_other_name =
      among(word, "x11 x32 x64 x86 i386 i686 s390x") ||
      among(word.substr(0, letters), "al ci cp cu el id no os pc pr py rh u ub us vm ws") ||
      (letters == 1 && among(word.substr(0, 1), "c m v") && number.size() < 3);
  return letters >= 1 && letters <= 2 && number.size() >= 2 && number.size() <= 4 &&
         all_digits(number) && number[0] != '0' && !is_other_name;
}

/// Reads a job's labels one at a time. The meaning of a word can depend on the job's other labels,
/// so only `finish` gives the result.
class Reader {
 public:
  void read(const std::string& label) {
    words_ = words_of(label);
    for (const auto& word : words_) read_platform(word);
    if (denies_gpu()) {
      cpu_only_ = true;
      return;
    }
    if (words_ == Strings{"rocm"} || words_ == Strings{"amd"}) by_toolkit_.add_vendor(kAmd);
    bool follows_gpu = false;
    for (at_ = 0; at_ < words_.size(); ++at_) {
      if (follows_gpu && at_ + 1 == words_.size()) want(count_in(word()));
      follows_gpu = read_count() || read_device() || (follows_gpu && is_driver(word()));
      read_vendor();
    }
  }

  void take(const std::string& label, const GpuRequirement& meaning) {
    for (const auto& word : words_of(label)) read_platform(word);
    reading_.gpus.add(meaning);
  }

  LabelReading finish() {
    auto& requirement = reading_.gpus;
    if (requirement.vendors.empty() && (requirement.count > 0 || !cpu_only_))
      requirement.add(by_toolkit_);
    if (requirement.count == 0) return reading_;
    if (requirement.models.empty() && requirement.archs.empty()) requirement.add(possible_);
    if (requirement.vendors.empty()) requirement.add_vendor(possible_vendor_);
    return reading_;
  }

 private:
  [[nodiscard]] std::string_view word(std::ptrdiff_t offset = 0) const {
    const auto index = at_ + static_cast<std::size_t>(offset);
    return index < words_.size() ? std::string_view(words_[index]) : "";
  }

  static bool is_driver(std::string_view word) { return among(word, "latest earliest"); }

  void want(std::size_t count) { reading_.gpus.count = std::max(reading_.gpus.count, count); }

  /// Returns whether the label says that the job needs no GPU, as "no-gpu" and "cpu" do. "8-cpu"
  /// and "cpu8" give a machine size, and rule out a GPU only if the label names no GPU, model or
  /// architecture.
  bool denies_gpu() {
    const bool names_gpu = std::ranges::any_of(words_, [](const std::string& each) {
      return contains(each, "gpu") || find_model(each) || !arch_name(each).empty();
    });
    for (at_ = 0; at_ < words_.size(); ++at_) {
      if (among(word(), "nogpu nongpu cpuonly")) return true;
      if (among(word(), "no non without") && among(word(1), "gpu gpus cuda nvidia rocm"))
        return true;
      if (word() == "gpu" && among(word(1), "false none")) return true;
      const bool sized = (all_digits(word(-1)) && !all_digits(word(-2))) || all_digits(word(1));
      if (word() == "cpu" && !sized) return true;
      if (!names_gpu && (word() == "cpu" || is_numbered(word(), "cpu", 1))) return true;
    }
    return false;
  }

  /// Returns the count in a word that has `mark` before or after it, such as "8x", "x8" or "8g".
  /// Returns 0 for any other word.
  static std::size_t count_marked(std::string_view text, std::string_view mark) {
    if (text.starts_with(mark)) return count_in(text.substr(1));
    return text.ends_with(mark) ? count_in(text.substr(0, text.size() - 1)) : 0;
  }

  /// Reads a word that asks for a number of GPUs, as in "gpu", "8gpu", "2-gpu", "2xgpu", "gpu-x4",
  /// "multi-gpu" or "highgpu-8g". Returns false for any other word.
  bool read_count() {
    const auto at = word().find("gpu");
    if (at == std::string_view::npos) return false;
    const auto before = word().substr(0, at);
    const auto after = without_prefix(word().substr(at + 3), "s");
    const bool is_plain =
        before.empty() || among(before, "i d e single multi dual quad high ultra mega");
    const auto count =
        std::max({count_in(before, 64), count_marked(before, "x"), count_marked(after, "x")});
    // A number after "gpu", as in "gpu03", names a machine and is not a count.
    if (count == 0 && (!is_plain || (!after.empty() && !all_digits(after)))) return false;
    want(std::max({count, count_marked(word(-1), "x"), count_marked(word(1), "x"),
                   count_marked(word(1), "g"), std::size_t{1}}));
    const auto amount = before.empty() ? word(-1) : before;
    if (among(amount, "multi dual")) want(2);
    if (amount == "quad") want(4);
    const bool is_version =
        all_digits(word(-2)) || among(word(-2), "alma centos cuda debian el gcc rhel rocky rocm");
    if (!is_version) want(count_in(amount));
    return true;
  }

  /// Reads a word that names a model, an architecture or an instance type. Returns whether a number
  /// at the end of the label can be the count of that device.
  bool read_device() {
    auto& requirement = reading_.gpus;
    if (const auto arch = arch_name(word()); !arch.empty()) {
      requirement.add_arch(arch);
    } else if (const auto type = find_instance_type(word(), word(1))) {
      requirement.add_model(type->model);
      want(type->gpus);
      return false;
    } else if (among(word(), "xpu hpu") || (word() == "pvc" && requirement.count > 0) ||
               word().starts_with("gaudi") || (word().ends_with("tpu") && is_digit(word()[0])) ||
               word().starts_with("tpu") || is_numbered(word(), "max", 4)) {
      requirement.add_vendor(kOtherVendor);
    } else if (word(-1) == "standard" &&
               (is_numbered(word(), "nc", 1) || is_numbered(word(), "nd", 1))) {
      requirement.add_vendor(kNvidia);  // one of Azure's sizes
    } else if (word(-1) == "gpu" && is_driver(word(1)) && at_ >= 3) {
      // NVIDIA names its own runners OS-ARCH-gpu-MODEL-DRIVER-COUNT.
      requirement.add_model(word());
      requirement.add_vendor(kNvidia);
    } else {
      return read_model();
    }
    return true;
  }

  /// Reads a model such as "h100", perhaps with a count: "8xh100", "h100x8", "8x-h100", "h100-x8".
  bool read_model() {
    auto model = word();
    std::size_t count = 0;
    if (model.size() > 2 && model[1] == 'x' && find_model(model.substr(2))) {
      count = count_in(model.substr(0, 1));
      if (count > 0) model.remove_prefix(2);
    } else if (const auto times = model.rfind('x');
               times != std::string_view::npos && find_model(model.substr(0, times))) {
      count = count_in(model.substr(times + 1));
      if (count > 0) model = model.substr(0, times);
    }
    if (!find_model(model)) return read_possible_model();
    reading_.gpus.add_model(model);
    want(std::max({count, count_marked(word(-1), "x"), count_marked(word(1), "x")}));
    if (word(-1) == "p6") want(8);  // EC2's p6 type has only one size
    return true;
  }

  bool read_possible_model() {
    if (const auto archs = nvidia_generation(word()); !archs.empty()) possible_.add_arch(archs);
    if (among(word(), "arc bmg pvc")) possible_.add_vendor(kOtherVendor);
    const bool is_model = (looks_like_model(word()) || word() == "t4g") && word(-1) != "driver";
    if (is_model) possible_.add_model(word());
    return is_model && reading_.gpus.count > 0;
  }

  void read_vendor() {
    const auto text = word();
    if (among(text, "nvidia tesla dgx geforce rtx")) reading_.gpus.add_vendor(kNvidia);
    if (among(text, "amdgpu radeon instinct")) reading_.gpus.add_vendor(kAmd);
    if (text == "cuda" || is_numbered(text, "cuda", 1) || is_numbered(text, "cu", 3))
      by_toolkit_.add_vendor(kNvidia);
    if (text == "hip") by_toolkit_.add_vendor(kAmd);
    if (among(word(1), "64 core epyc ryzen xeon") || word(1).starts_with("zen"))
      return;  // the word names a CPU vendor
    if (among(text, "amd rocm") || is_numbered(text, "rocm", 1)) possible_vendor_ = kAmd;
    if (text == "intel" && possible_vendor_.empty()) possible_vendor_ = kOtherVendor;
  }

  void read_platform(std::string_view text) {
    if (text.starts_with("windows") || text == "win" || is_numbered(text, "win", 2))
      reading_.system = "Windows";
    if (text.starts_with("macos") || among(text, "mac osx darwin")) reading_.system = "macOS";
    if (among(text, "x64 amd64")) reading_.architecture = "X64";
    if (among(text, "arm arm64 aarch64")) reading_.architecture = "ARM64";
    if (among(text, "ppc64 ppc64le")) reading_.architecture = "PPC64";
    if (among(text, "s390x riscv64")) reading_.architecture = ascii_upper(text);
  }

  LabelReading reading_;
  /// The vendors implied by words that can also name a toolkit or a CPU, such as "cuda" and "amd".
  /// They apply only if no clearer word gives a vendor.
  GpuRequirement by_toolkit_;
  bool cpu_only_ = false;
  /// `possible_` and `possible_vendor_` come from ambiguous words, and apply only if another word
  /// asks for a GPU.
  GpuRequirement possible_;
  std::string_view possible_vendor_;
  Strings words_;
  std::size_t at_ = 0;
};

}  // namespace

LabelReading read_labels(const Strings& labels, const LabelMeanings& meanings) {
  Reader reader;
  for (const auto& label : labels) {
    if (const auto meaning = meanings.find(ascii_lower(label)); meaning != meanings.end()) {
      reader.take(label, meaning->second);
    } else {
      reader.read(label);
    }
  }
  return reader.finish();
}

bool is_githubs_label(std::string_view label) {
  const auto parts = name_words(label);
  return parts.size() > 1 && among(parts[0], "ubuntu windows macos") &&
         std::all_of(parts.begin() + 1, parts.end(), [](const std::string& part) {
           return all_digits(part) || among(part, "latest slim arm intel large xlarge");
         });
}

}  // namespace heddle::gpu
