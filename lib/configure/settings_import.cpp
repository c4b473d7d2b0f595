#include "configure/settings_import.hpp"

#include "base/problem.hpp"

namespace accel::configure {
namespace {

std::string as_it_is(std::string_view lines) { return std::string(lines); }

}  // namespace

bool VendorsFile::take(const Key& key, std::initializer_list<std::string_view> allowed_starts,
                       std::string_view type) {
  auto entry = unread_.extract(key);
  if (!entry) return false;
  last_ = entry.mapped();
  if (!starts_with_any(last_.literal, allowed_starts))
    throw Error("{}: {} must be {}", last_.where, key.back(), type);
  return true;
}

bool VendorsFile::says(const Key& key, bool wanted) {
  return take(key, {"true", "false"}, "true or false, without quotes") && (last_.literal == "true") == wanted;
}

std::optional<std::string> VendorsFile::text(const Key& key) {
  return take(key, {"\""}, "a string") ? std::optional(last_.strings[0]) : std::nullopt;
}

Strings VendorsFile::list(const Key& key) { return take(key, {"["}, "an array") ? last_.strings : Strings{}; }

void VendorsFile::refuse(std::string_view what) const {
  throw Error("{}: we cannot honour {}", last_.where, what)
      .with_remedy("remove that line to go on without it");
}

void VendorsFile::report_the_rest(const Strings& harmless) {
  for (const auto& [key, value] : unread_) {
    if (contains(harmless, key.back()) || value.literal == "false") continue;
    last_ = value;
    const std::string name = excerpt(toml_key(key));
    if (starts_with_any(key.back(), std::array{"disable-", "ignore-", "no-"})) refuse(name);
    imported_.notes.push_back(
        fmt::format("{}: {} has no counterpart here and was not imported.", value.where, name));
  }
}

void add_imported_settings(const ImportedSettings& imported, const std::string& path, Proposal& proposal) {
  append(proposal.notes, imported.notes);
  if (imported.values.empty()) return;

  Change change{.path = path, .original = read_config(path), .text = read_config(path), .is_public = true};
  const Values ours = parse_toml(change.text, path);
  for (const auto& [key, value] : imported.values) {
    const auto own = ours.find(key);
    if (own == ours.end()) {
      change.text =
          with_values(change.text, parent(key),
                      {{{key.back()}, {value.literal + "  # from " + printable(value.where)}}}, as_it_is);
      if (is_toml(change.text)) continue;
      throw Error("{}: cannot add {} to an inline table", path, toml_key(key))
          .with_remedy("write that table under a [{}] header, and try again", key.front());
    }
    if (own->second.literal != parse_toml("v = " + value.literal, value.where).at({"v"}).literal) {
      proposal.notes.push_back(fmt::format("{} is kept, though {} would make it {} = {}.", own->second.where,
                                           value.where, toml_key(key), value.literal));
    }
  }
  proposal.changes.insert(proposal.changes.begin(), change);
}

}  // namespace accel::configure
