#pragma once

#include <functional>
#include <optional>
#include <string>

#include "oci/json.hpp"

namespace accel {

// An OCI spec, or the process of an `exec`. It is kept as plain JSON, so that fields we do not know survive.
// Every edit changes one list or field, and is noted in a journal, so that a bundle that is started again can
// be planned afresh instead of keeping the last run's devices.
class Spec {
 public:
  explicit Spec(Json document) : document_(std::move(document)) {}

  [[nodiscard]] const Json& document() const { return document_; }
  [[nodiscard]] const Json& operator[](std::string_view path) const { return at(document_, path); }
  [[nodiscard]] const Json& journal() const { return journal_; }

  void add(const std::string& list, const Json& element);
  void add_all(const std::string& list, Json::array_t elements);
  void add_once(const std::string& list, const Json& element);
  void replace(const std::string& list, std::size_t index, Json element);
  // For a field that is absent or empty.
  void set(const std::string& field, const Json& value);
  void remove_if(const std::string& list, const std::function<bool(const Json&)>& predicate);

  // Whether an earlier journal's edits are still here. People may have changed some since.
  [[nodiscard]] bool has_edits_from(const Json& journal) const;
  void undo(const Json& journal);

 private:
  Json& make_at(const std::string& path);
  Json::array_t& list_at(const std::string& path);

  Json document_;
  // Entries have the `list`, the fingerprints of what was `added` to it, and what was there `before`.
  // Others have a `field` and the `value` that it was set to.
  Json journal_ = Json::array();
};

// Absolute, and without ".", ".." or extra slashes, as the low-level runtime takes it.
std::string destination_of(const Json& mount);
bool is_bind(const Json& mount);

// Where Docker keeps its own files about the container. Empty for another engine's. `id` may be empty.
std::string docker_directory_of(const Spec& spec, const std::string& id);
// The position of the /dev/shm mount that ends up on top.
std::optional<std::size_t> find_shm_mount(const Spec& spec);

}  // namespace accel
