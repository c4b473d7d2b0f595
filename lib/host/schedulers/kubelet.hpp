#pragma once

#include <optional>
#include <string_view>

#include "model/container.hpp"
#include "model/scheduler.hpp"
#include "model/settings.hpp"

namespace accel {

// Everything but the marker files, which are records of our own. `container` belongs to a pod.
KubeletFacts read_kubelet(const Settings& settings, const Container& container);

// Empty if the text is not such a record.
std::optional<KubeletRecord> parse_kubelet_record(std::string_view text, const Pod& pod,
                                                  const Strings& reserving_uids = {});

// From a ContainerAllocateResponse, a protobuf message, in base64. Whatever is malformed is left out.
PluginAnswer parse_plugin_answer(std::string_view base64);

}  // namespace accel
