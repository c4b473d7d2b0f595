#include "host/schedulers/pod.hpp"

#include "host/hardware/cgroups.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

struct AnnotationNames {
  const char* type;
  const char* name_space;
  const char* uid;
  const char* container_name;
  const char* sandbox_id;
  const char* name;
};

constexpr AnnotationNames kContainerd{
    "io.kubernetes.cri.container-type", "io.kubernetes.cri.sandbox-namespace",
    "io.kubernetes.cri.sandbox-uid",    "io.kubernetes.cri.container-name",
    "io.kubernetes.cri.sandbox-id",     "io.kubernetes.cri.sandbox-name"};
constexpr AnnotationNames kCrio{
    "io.kubernetes.cri-o.ContainerType", "io.kubernetes.pod.namespace",   "io.kubernetes.pod.uid",
    "io.kubernetes.container.name",      "io.kubernetes.cri-o.SandboxID", "io.kubernetes.pod.name"};

// .../podUID/ID, or with systemd kubepods-podUID.slice:ENGINE:ID, where the dashes are underscores.
std::string uid_in(const std::string& cgroup) {
  for (const std::string& part : split(cgroup, "/:")) {
    const std::size_t start = part.ends_with(".slice") ? part.find("-pod") + 1 : 0;
    if (part.compare(start, 3, "pod") != 0) continue;
    std::string uid = part.substr(start + 3, part.find('.') - start - 3);
    std::replace(uid.begin(), uid.end(), '_', '-');
    return uid;
  }
  return {};
}

// cri-dockerd writes no annotations. But kubelet names the cgroup after the pod, and keeps each container's
// termination log in pods/UID/containers/NAME/. A volume could only pose as another container of the same
// pod.
Pod read_unannotated_pod(const Spec& spec, const std::string& cgroup) {
  Pod pod{.uid = uid_in(cgroup)};
  for (const Json& mount : spec["mounts"]) {
    const std::string directory = parent_path(text_at(mount, "source"));
    if (parent_path(directory).ends_with("/pods/" + pod.uid + "/containers")) {
      pod.container_name = file_name(directory);
    }
  }
  return pod;
}

}  // namespace

std::optional<Pod> read_pod(const Spec& spec) {
  const Json& annotations = spec["annotations"];
  const auto annotation = [&](const char* name) {
    return annotations.is_object() ? annotations.value(name, "") : "";
  };
  const std::string cgroup = text_at(spec.document(), "linux/cgroupsPath");
  const bool in_pod_cgroup = cgroup.find("kubepods") != std::string::npos;
  // Podman copies an image's annotations, so an image could pose as a pod and escape the sharing rules.
  if (annotation("io.container.manager") == "libpod" && !in_pod_cgroup) return std::nullopt;

  // Each engine writes its own names last, but lets a pod's author add the other's. Where both are present
  // the cgroup decides, because no author can choose it: CRI-O's ends in "crio-ID" or has ":crio:".
  const bool is_crio_cgroup =
      file_name(cgroup).starts_with("crio-") || cgroup.find(":crio:") != std::string::npos;
  const bool has_containerd_names = !annotation(kContainerd.type).empty();
  // Podman sets the type too, for pods of its own that no kubelet knows.
  const bool has_crio_names =
      !annotation(kCrio.type).empty() && (is_crio_cgroup || !annotation(kCrio.uid).empty());
  if (!has_containerd_names && !has_crio_names) {
    return in_pod_cgroup ? std::optional(read_unannotated_pod(spec, cgroup)) : std::nullopt;
  }

  const AnnotationNames& names =
      has_crio_names && (is_crio_cgroup || !has_containerd_names) ? kCrio : kContainerd;
  const std::string uid = annotation(names.uid);  // Early releases of containerd 1.6 leave it out.
  const bool chose_shm_size = &names == &kCrio && !(annotation("shm-size.crio.io").empty() &&
                                                    annotation("io.kubernetes.cri-o.ShmSize").empty());
  return Pod{.name_space = annotation(names.name_space),
             .uid = uid.empty() ? uid_in(cgroup) : uid,
             .container_name = annotation(names.container_name),
             .sandbox_id = annotation(names.sandbox_id),
             .is_sandbox = annotation(names.type) == "sandbox",
             .chose_shm_size = chose_shm_size,
             .name = annotation(names.name)};
}

std::optional<std::uint64_t> read_pod_huge_page_limit(const Spec& spec) {
  const std::string cgroup = parent_cgroup(text_at(spec.document(), "linux/cgroupsPath"));
  const std::string on_v2 = read_attribute("/sys/fs/cgroup" + cgroup + "/hugetlb.2MB.max");
  if (!on_v2.empty()) return parse_number(on_v2);
  return parse_number(read_attribute("/sys/fs/cgroup/hugetlb" + cgroup + "/hugetlb.2MB.limit_in_bytes"));
}

}  // namespace accel
