#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/container.hpp"
#include "scheduler/plugin_answer.hpp"

namespace accel {

// The part of device-plugins/kubelet_internal_checkpoint that concerns one container.
struct KubeletRecord {
  struct Entry {
    std::string resource;
    Strings ids;
    PluginAnswer answer;
  };
  Strings resources;  // Every one that is registered, or allocated to any pod.
  std::vector<Entry> entries;
};

// Empty if the text is not such a record.
std::optional<KubeletRecord> parse_kubelet_record(std::string_view text, const Pod& pod);

}  // namespace accel
