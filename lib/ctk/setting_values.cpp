#include "ctk/setting_values.hpp"

#include "configure/toml_text.hpp"

namespace accel::ctk {
namespace {

std::string size_spelling(const Size& size) {
  if (size.is_percentage) return fmt::format("{}%", size.amount);
  std::uint64_t amount = size.amount;
  std::string unit;
  for (const char* larger : {"k", "m", "g", "t"}) {
    if (amount == 0 || amount % 1024 != 0) break;
    amount /= 1024;
    unit = larger;
  }
  return std::to_string(amount) + unit;
}

std::string without_quotes(std::string_view typed) {
  const std::string_view text = trim(typed);
  const bool is_quoted =
      text.size() > 1 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  return std::string(is_quoted ? text.substr(1, text.size() - 2) : text);
}

std::string list_literal(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  Strings items = split(text, ", \t\n");
  // A path may hold blanks, so those count only in a list without commas and slashes.
  if (contains(text, ',') || contains(text, '/')) items = split(text, ",");
  for (std::string& item : items) item = without_quotes(item);
  return configure::toml_array(items);
}

}  // namespace

Json setting_json(const SettingKey& key) {
  return std::visit(
      []<typename Value>(const Value* value) {
        if constexpr (std::is_same_v<Value, Size>) {
          return Json(size_spelling(*value));
        } else {
          return Json(*value);
        }
      },
      key.target);
}

std::string setting_literal(const SettingKey& key) {
  const Json value = setting_json(key);
  if (value.is_array()) return configure::toml_array(value.get<Strings>());
  return value.is_string() ? configure::toml_string(value.get<std::string>()) : to_text(value);
}

std::string setting_as_typed(const SettingKey& key) {
  const Json value = setting_json(key);
  if (value.is_array()) return join(value.get<Strings>(), ",");
  return value.is_string() ? value.get<std::string>() : to_text(value);
}

std::string literal_from_typed(const SettingKey& key, const std::string& typed) {
  if (std::holds_alternative<Strings*>(key.target)) return list_literal(trim(typed));
  const std::string text = without_quotes(typed);
  if (std::holds_alternative<bool*>(key.target)) {
    if (contains(std::array{"true", "yes", "on", "1"}, lower(text))) return "true";
    if (contains(std::array{"false", "no", "off", "0"}, lower(text))) return "false";
  }
  if (const auto number = parse_number(text); number && std::holds_alternative<std::uint64_t*>(key.target))
    return std::to_string(*number);
  return configure::toml_string(text);
}

}  // namespace accel::ctk
