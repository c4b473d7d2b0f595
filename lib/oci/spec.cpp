#include "oci/spec.hpp"

namespace accel {

Json::array_t& Spec::list_at(const std::string& path) {
  Json* value = &document_;
  for (const std::string& name : split(path, "/")) value = &(*value)[name];
  if (value->is_null()) *value = Json::array();
  return value->get_ref<Json::array_t&>();
}

void Spec::add(const std::string& list, Json element) {
  Json& entry = journal_.emplace_back();
  entry["list"] = list;
  entry["after"] = element;
  list_at(list).push_back(std::move(element));
}

void Spec::add_once(const std::string& list, Json element) {
  if (!contains((*this)[list], element)) add(list, std::move(element));
}

void Spec::replace(const std::string& list, std::size_t index, Json element) {
  Json& old = list_at(list).at(index);
  if (old == element) return;
  journal_.push_back({{"list", list}, {"before", old}, {"after", element}});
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

bool Spec::bears(const Json& journal) const {
  bool found_any = false;
  for (const Json& entry : journal) {
    if (!entry.contains("after")) continue;
    const std::string list = text_at(entry, "list");
    const bool is_here = contains((*this)[list], entry["after"]);
    if (!is_here && list != "process/env") return false;
    found_any = found_any || is_here;
  }
  return found_any;
}

void Spec::undo(const Json& journal) {
  for (auto entry = journal.rbegin(); entry != journal.rend(); ++entry) {
    Json::array_t& list = list_at(text_at(*entry, "list"));
    const Json& before = at(*entry, "before");
    if (!entry->contains("after")) {
      const std::size_t index = std::min(value_at<std::size_t>(*entry, "index"), list.size());
      list.insert(list.begin() + static_cast<std::ptrdiff_t>(index), before);
    } else if (const auto edited = std::find(list.rbegin(), list.rend(), (*entry)["after"]);
               edited != list.rend()) {
      *edited = before;
      if (before.is_null()) list.erase(std::next(edited).base());
    }
  }
}

}  // namespace accel
