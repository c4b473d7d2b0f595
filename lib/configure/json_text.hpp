#pragma once

#include <optional>
#include <string>

#include "base/text.hpp"

// A JSON object as text, edited a member at a time so that the rest keeps its layout.
namespace accel::configure {

class JsonText {
 public:
  // Refuses anything but an object. `path` is for messages.
  JsonText(std::string text, std::string path);

  [[nodiscard]] const std::string& text() const { return text_; }
  // The member's value as it is written.
  [[nodiscard]] std::optional<std::string> find(const Strings& key) const;
  // Empty if the member is absent or no string.
  [[nodiscard]] std::string string_at(const Strings& key) const;
  [[nodiscard]] bool is_empty_object(const Strings& key) const;

  // The object that holds `key` must exist.
  void set(const Strings& key, const std::string& value);
  void erase(const Strings& key);

 private:
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  struct Member {
    std::string name;
    std::size_t begin = 0;
    Span value;
  };

  [[nodiscard]] std::size_t skip(std::size_t at, const char* characters) const;
  [[nodiscard]] std::size_t end_of_value(std::size_t begin) const;
  [[nodiscard]] std::vector<Member> members(Span object) const;
  [[nodiscard]] std::optional<Span> locate(const Strings& key) const;
  [[nodiscard]] std::string indent_at(std::size_t at) const;

  std::string text_;
  std::string path_;
};

std::string json_string(const std::string& text);

}  // namespace accel::configure
