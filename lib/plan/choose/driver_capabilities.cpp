#include "plan/choose/rules.hpp"

namespace accel {

Strings choose_driver_capabilities(const Facts& facts, const VendorFacts& own, Problems& problems) {
  const VendorInfo& vendor = *own.info;
  const Strings& allowed = own.settings.allowed_driver_capabilities;
  const std::optional<Strings>& typed = facts.wishes.of(vendor).driver_capabilities;
  Strings words = typed.value_or(Strings{});
  // Docker 29 passes the capabilities of `--gpus` on in no variable.
  for (const std::string& word : facts.asker.gpus_flag&& vendor.is_named_by_gpus_flag
                                     ? facts.asker.gpus_flag->capabilities
                                     : Strings{}) {
    if (contains(vendor.driver_capabilities, word) && !contains(words, word)) words.push_back(word);
  }
  // Apptainer's own flag would have brought the host's libraries, so we bring them in its place.
  const bool is_asked_by_flag = !typed && !vendor.driver_comes_from_host &&
                                vendor.apptainer_binds_libraries &&
                                contains(facts.asker.vendors_named_by_flag, vendor.name);
  if (is_asked_by_flag) {
    problems.push_back(
        Problem::warning("--{} puts the host's {} libraries before any that the image has",
                         vendor.apptainer_flags.front(), vendor.title)
            .with_remedy("if the image has its own, drop the flag; the devices come without it"));
  }
  if (contains(words, "all") || is_asked_by_flag) return allowed;

  // NVIDIA's runtime brings everything whatever the variable says, and jobs have come to rely on that.
  Strings wanted =
      words.empty() || vendor.driver_comes_from_host ? own.settings.driver_capabilities : Strings{};
  Strings unknown;
  for (const std::string& word : words) {
    if (contains(vendor.driver_capabilities, word)) {
      wanted.push_back(word);
      if (contains(allowed, word)) continue;
      problems.push_back(Problem::warning("{}: {} is withheld by the setting {}.allowed_driver_capabilities",
                                          vendor.capabilities_variable, word, vendor.name));
    } else if (word != "none") {
      unknown.push_back(word);
    }
  }
  if (!unknown.empty()) {
    const Problem problem =
        Problem::warning("{}: unknown capability {}", vendor.capabilities_variable,
                         excerpt(join(unknown, ",")))
            .with_remedy("use all, none or any of {}", fmt::join(vendor.driver_capabilities, ", "));
    if (!vendor.driver_comes_from_host) throw Error(problem);
    problems.push_back(problem);
  }
  Strings granted = allowed;
  std::erase_if(granted, [&](const std::string& word) { return !contains(wanted, word); });
  return granted;
}

}  // namespace accel
