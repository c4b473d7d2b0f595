#include "oci/spec.hpp"

#include <set>

namespace accel {
namespace {

// FNV-1a over a value's parts. The journal notes this instead of a copy, which would double the work of a
// start. It is saved, so unlike std::hash it must be the same in every build.
void mix(const Json& value, std::uint64_t& hash) {
  const auto mix_word = [&](std::uint64_t word) { hash = (hash ^ word) * 0x100000001b3; };
  mix_word(value.size());
  if (value.is_string()) {
    for (const char c : value.get_ref<const std::string&>()) mix_word(static_cast<unsigned char>(c));
  } else if (value.is_number_integer()) {
    mix_word(value.get<std::uint64_t>());
  } else if (value.is_boolean()) {
    mix_word(value.get<bool>() ? 1 : 0);
  } else if (value.is_structured()) {
    for (const Json& part : value) mix(part, hash);
  }
}

std::uint64_t fingerprint(const Json& value) {
  std::uint64_t hash = 0xcbf29ce484222325;
  mix(value, hash);
  return hash;
}

}  // namespace

Json& Spec::make_at(const std::string& path) {
  Json* value = &document_;
  for (const std::string& name : split(path, "/")) value = &(*value)[name];
  return *value;
}

Json::array_t& Spec::list_at(const std::string& path) {
  Json& value = make_at(path);
  if (value.is_null()) value = Json::array();
  return value.get_ref<Json::array_t&>();
}

void Spec::set(const std::string& field, const Json& value) {
  journal_.push_back({{"field", field}, {"value", value}});
  make_at(field) = value;
}

void Spec::add_all(const std::string& list, Json::array_t elements) {
  if (elements.empty()) return;
  Json& entry = journal_.emplace_back();
  entry["list"] = list;
  Json& added = entry["added"];
  Json::array_t& target = list_at(list);
  for (Json& element : elements) {
    added.push_back(fingerprint(element));
    target.push_back(std::move(element));
  }
}

void Spec::add(const std::string& list, const Json& element) { add_all(list, Json::array_t(1, element)); }

void Spec::add_once(const std::string& list, const Json& element) {
  if (!contains((*this)[list], element)) add(list, element);
}

void Spec::replace(const std::string& list, std::size_t index, Json element) {
  Json& old = list_at(list).at(index);
  if (old == element) return;
  journal_.push_back({{"list", list}, {"before", old}, {"added", Json::array({fingerprint(element)})}});
  old = std::move(element);
}

void Spec::remove_if(const std::string& list, const std::function<bool(const Json&)>& predicate) {
  if (!has((*this)[list], predicate)) return;
  Json::array_t kept;
  for (Json& element : list_at(list)) {
    if (predicate(element)) {
      journal_.push_back({{"list", list}, {"index", kept.size()}, {"before", std::move(element)}});
    } else {
      kept.push_back(std::move(element));
    }
  }
  list_at(list) = std::move(kept);
}

bool Spec::has_edits_from(const Json& journal) const {
  bool found_any = false;
  bool found_all = true;
  for (const Json& entry : journal) {
    if (!entry.contains("added")) continue;
    const std::string list = text_at(entry, "list");
    // A user might add the same capability or variable as we did, but hardly the same node entry or hook.
    const bool is_only_ours =
        (list == "linux/devices" || list.starts_with("hooks/")) && !entry.contains("before");
    std::set<std::uint64_t> present;
    for (const Json& element : (*this)[list]) present.insert(fingerprint(element));
    for (const Json& added : entry["added"]) {
      const bool is_here = present.contains(json_as<std::uint64_t>(added, "added"));
      if (is_here && is_only_ours) return true;
      found_any = found_any || is_here;
      found_all = found_all && (is_here || list == "process/env");
    }
  }
  return found_any && found_all;
}

void Spec::undo(const Json& journal) {
  for (auto entry = journal.rbegin(); entry != journal.rend(); ++entry) {
    if (const std::string field = text_at(*entry, "field"); !field.empty()) {
      if ((*this)[field] == at(*entry, "value")) make_at(parent_path(field)).erase(file_name(field));
      continue;
    }
    Json::array_t& list = list_at(text_at(*entry, "list"));
    const Json& before = at(*entry, "before");
    auto added = value_at<std::set<std::uint64_t>>(*entry, "added");
    if (added.empty()) {
      const std::size_t index = std::min(value_at<std::size_t>(*entry, "index"), list.size());
      list.insert(list.begin() + static_cast<std::ptrdiff_t>(index), before);
    }
    for (std::size_t i = list.size(); i-- > 0 && !added.empty();) {
      if (added.erase(fingerprint(list[i])) == 0) continue;
      list[i] = before;
      if (before.is_null()) list.erase(list.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
}

}  // namespace accel
