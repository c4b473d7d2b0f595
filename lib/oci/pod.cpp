#include "oci/pod.hpp"

namespace accel {
namespace {

struct AnnotationNames {
  const char* type;
  const char* name_space;
  const char* uid;
  const char* container_name;
  const char* sandbox_id;
};

constexpr AnnotationNames kContainerd{"io.kubernetes.cri.container-type",
                                      "io.kubernetes.cri.sandbox-namespace", "io.kubernetes.cri.sandbox-uid",
                                      "io.kubernetes.cri.container-name", "io.kubernetes.cri.sandbox-id"};
constexpr AnnotationNames kCrio{"io.kubernetes.cri-o.ContainerType", "io.kubernetes.pod.namespace",
                                "io.kubernetes.pod.uid", "io.kubernetes.container.name",
                                "io.kubernetes.cri-o.SandboxID"};

}  // namespace

std::optional<Pod> read_pod(const Spec& spec) {
  const Json& annotations = spec["annotations"];
  const auto annotation = [&](const char* name) {
    return annotations.is_object() ? annotations.value(name, "") : "";
  };
  const std::string cgroup = text_at(spec.document(), "linux/cgroupsPath");
  const bool in_pod_cgroup = cgroup.find("kubepods") != std::string::npos;

  // Each engine writes its own names last, but lets a pod's author add the other's. Where both are present
  // the cgroup decides, because no author can choose it: CRI-O's ends in "crio-ID" or has ":crio:".
  const bool is_crio_cgroup =
      file_name(cgroup).starts_with("crio-") || cgroup.find(":crio:") != std::string::npos;
  const bool has_containerd_names = !annotation(kContainerd.type).empty();
  // Podman sets the type too, for pods of its own that no kubelet knows.
  const bool has_crio_names =
      !annotation(kCrio.type).empty() && (is_crio_cgroup || !annotation(kCrio.uid).empty());
  if (!has_containerd_names && !has_crio_names) return in_pod_cgroup ? std::optional(Pod{}) : std::nullopt;

  const AnnotationNames& names =
      has_crio_names && (is_crio_cgroup || !has_containerd_names) ? kCrio : kContainerd;
  return Pod{.name_space = annotation(names.name_space),
             .uid = annotation(names.uid),
             .container_name = annotation(names.container_name),
             .sandbox_id = annotation(names.sandbox_id),
             .is_sandbox = annotation(names.type) == "sandbox"};
}

}  // namespace accel
