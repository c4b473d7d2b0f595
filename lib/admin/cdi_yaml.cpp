#include <yaml.h>

#include <span>

#include "admin/cdi.hpp"
#include "base/problem.hpp"

namespace accel::ctk {
namespace {

// libyaml takes quadratic time over nested brackets, and a CDI file has six levels.
void refuse_deep_nesting(const std::string& text, const std::string& name) {
  constexpr int kDeepest = 128;
  int depth = 0;
  for (const char c : text) {
    if (c == '[' || c == '{') ++depth;
    if ((c == ']' || c == '}') && depth > 0) --depth;
    if (depth > kDeepest) throw Error("{} is nested more than {} levels deep", name, kDeepest);
  }
}

// It does over anchors too, and each alias multiplies our own work. Generated CDI files have neither.
void refuse_many_anchors(const std::string& text, const std::string& name) {
  constexpr int kMostAnchors = 256;
  int count = 0;
  char previous = '\n';
  for (const char c : text) {
    if ((c == '&' || c == '*') && contains(std::string_view(" \t\r\n[{,:?"), previous) &&
        ++count > kMostAnchors)
      throw Error("{} has more than {} anchors and aliases", name, kMostAnchors);
    previous = c;
  }
}

class YamlDocument {
 public:
  YamlDocument(const std::string& text, const std::string& name) {
    refuse_deep_nesting(text, name);
    refuse_many_anchors(text, name);
    yaml_parser_t parser{};
    yaml_parser_initialize(&parser);
    const std::vector<unsigned char> bytes(text.c_str(), text.c_str() + text.size() + 1);
    yaml_parser_set_input_string(&parser, bytes.data(), text.size());
    const bool is_loaded = yaml_parser_load(&parser, &document_) != 0;
    const std::string cause = fmt::format("{}:{}: {}", name, parser.problem_mark.line + 1,
                                          parser.problem == nullptr ? "" : parser.problem);
    yaml_parser_delete(&parser);
    if (!is_loaded) throw Error("{}", cause);
  }
  YamlDocument(const YamlDocument&) = delete;
  YamlDocument& operator=(const YamlDocument&) = delete;
  YamlDocument(YamlDocument&&) = delete;
  YamlDocument& operator=(YamlDocument&&) = delete;
  ~YamlDocument() { yaml_document_delete(&document_); }

  // Nodes are numbered from 1, the root. A missing one is 0.
  static constexpr int kRoot = 1;

  // NOLINTBEGIN(cppcoreguidelines-pro-type-union-access): a node's type says which member libyaml has set.
  std::string text(int id) {
    const yaml_node_t* node = find(id, YAML_SCALAR_NODE);
    return node == nullptr
               ? ""
               : std::string(node->data.scalar.value, node->data.scalar.value + node->data.scalar.length);
  }

  std::vector<int> items(int id) {
    const yaml_node_t* node = find(id, YAML_SEQUENCE_NODE);
    return node == nullptr ? std::vector<int>{}
                           : std::vector<int>(node->data.sequence.items.start, node->data.sequence.items.top);
  }

  int member(int id, std::string_view key) {
    const yaml_node_t* node = find(id, YAML_MAPPING_NODE);
    if (node == nullptr) return 0;
    for (const yaml_node_pair_t& pair :
         std::span(node->data.mapping.pairs.start, node->data.mapping.pairs.top)) {
      if (text(pair.key) == key) return pair.value;
    }
    return 0;
  }

  // Empties the document.
  std::string dump_as_blocks() {
    for (int id = kRoot; yaml_node_t* node = yaml_document_get_node(&document_, id); ++id) {
      if (node->type == YAML_MAPPING_NODE) node->data.mapping.style = YAML_BLOCK_MAPPING_STYLE;
      if (node->type == YAML_SEQUENCE_NODE) node->data.sequence.style = YAML_BLOCK_SEQUENCE_STYLE;
      if (node->type == YAML_SCALAR_NODE && is_text_without_quotes(text(id)))
        node->data.scalar.style = YAML_PLAIN_SCALAR_STYLE;
    }
    std::string output;
    yaml_emitter_t emitter{};
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_set_output(
        &emitter,
        [](void* target, unsigned char* bytes, std::size_t size) {
          static_cast<std::string*>(target)->append(bytes, bytes + size);
          return 1;
        },
        &output);
    yaml_emitter_dump(&emitter, &document_);
    yaml_emitter_delete(&emitter);
    return output;
  }
  // NOLINTEND(cppcoreguidelines-pro-type-union-access)

 private:
  static bool is_text_without_quotes(const std::string& text) {
    const bool starts_like_text =
        text.starts_with('/') || std::isalpha(static_cast<unsigned char>(text[0])) != 0;
    return starts_like_text && !contains(split("y n yes no on off true false null", " "), lower(text));
  }

  const yaml_node_t* find(int id, yaml_node_type_t type) {
    const yaml_node_t* node = yaml_document_get_node(&document_, id);
    return node != nullptr && node->type == type ? node : nullptr;
  }

  yaml_document_t document_{};
};

void add_host_paths(YamlDocument& document, int owner, CdiNames& names) {
  const int edits = document.member(owner, "containerEdits");
  const auto text = [&](int id, std::string_view key) { return document.text(document.member(id, key)); };
  for (const int hook : document.items(document.member(edits, "hooks")))
    names.host_paths.insert(text(hook, "path"));
  for (const int mount : document.items(document.member(edits, "mounts"))) {
    if (text(mount, "type").empty() || text(mount, "type") == "bind")
      names.host_paths.insert(text(mount, "hostPath"));
  }
  for (const int node : document.items(document.member(edits, "deviceNodes"))) {
    const std::string path = text(node, text(node, "hostPath").empty() ? "path" : "hostPath");
    // An engine looks at the host's device file only to learn its number.
    if (text(node, "major").empty()) {
      names.host_paths.insert(path);
    } else {
      names.numbers[path] =
          text(node, "major") + ":" + (text(node, "minor").empty() ? "0" : text(node, "minor"));
    }
  }
}

}  // namespace

CdiNames parse_cdi_names(const std::string& text, const std::string& name) {
  YamlDocument document(text, name);
  CdiNames names{document.text(document.member(YamlDocument::kRoot, "kind"))};
  if (names.kind.empty()) throw Error("{} names no kind of device", name);
  add_host_paths(document, YamlDocument::kRoot, names);
  for (const int device : document.items(document.member(YamlDocument::kRoot, "devices"))) {
    if (names.devices.emplace_back(document.text(document.member(device, "name"))).empty())
      throw Error("{} has a device without a name, so engines skip the file", name);
    add_host_paths(document, device, names);
  }
  return names;
}

std::string yaml_from_json(const std::string& json) {
  return "---\n" + YamlDocument(json, "the CDI file").dump_as_blocks();
}

}  // namespace accel::ctk
