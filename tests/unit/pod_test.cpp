#include "host/schedulers/pod.hpp"

#include <gtest/gtest.h>

namespace accel {
namespace {

Json containerd_names(const std::string& who, const std::string& type = "container") {
  return {{"io.kubernetes.cri.container-type", type},
          {"io.kubernetes.cri.sandbox-namespace", who},
          {"io.kubernetes.cri.sandbox-uid", who + "-uid"},
          {"io.kubernetes.cri.container-name", who + "-main"}};
}

Json crio_names(const std::string& who, const std::string& type = "container") {
  return {{"io.kubernetes.cri-o.ContainerType", type},
          {"io.kubernetes.pod.namespace", who},
          {"io.kubernetes.pod.uid", who + "-uid"},
          {"io.kubernetes.container.name", who + "-main"}};
}

Json both(Json first, const Json& second) {
  first.update(second);
  return first;
}

std::string identity(const std::string& cgroup, const Json& annotations,
                     const std::string& volume = "/data") {
  const auto pod = read_pod(Spec(Json{{"annotations", annotations},
                                      {"linux", {{"cgroupsPath", cgroup}}},
                                      {"mounts", Json::array({{{"source", volume}}})}}));
  if (!pod) return "no pod";
  return pod->is_sandbox ? "sandbox" : pod->name_space + "/" + pod->uid + "/" + pod->container_name;
}

TEST(ReadPod, BelievesOnlyTheEngineThatMadeTheCgroup) {
  const std::string own = "own/own-uid/own-main";
  for (const char* cgroup : {"/kubepods/burstable/pod1/ab12", "kubepods-pod1.slice:cri-containerd:ab12"}) {
    EXPECT_EQ(identity(cgroup, containerd_names("own")), own);
    EXPECT_EQ(identity(cgroup, both(containerd_names("own"), crio_names("forged"))), own);
    EXPECT_EQ(identity(cgroup, both(containerd_names("own"), crio_names("forged", "sandbox"))), own);
    EXPECT_EQ(identity(cgroup, both(containerd_names("own", "sandbox"), crio_names("forged"))), "sandbox");
  }
  for (const char* cgroup : {"/kubepods/burstable/pod1/crio-ab12", "kubepods-pod1.slice:crio:ab12"}) {
    EXPECT_EQ(identity(cgroup, crio_names("own")), own);
    EXPECT_EQ(identity(cgroup, both(crio_names("own"), containerd_names("forged"))), own);
    EXPECT_EQ(identity(cgroup, both(crio_names("own"), containerd_names("forged", "sandbox"))), own);
    EXPECT_EQ(identity(cgroup, both(crio_names("own", "sandbox"), containerd_names("forged"))), "sandbox");
  }
}

TEST(ReadPod, OnlyCrioLetsAPodChooseItsShmSize) {
  const auto chose = [](const Json& annotations) {
    return read_pod(Spec(Json{{"annotations", annotations}})).value_or(Pod{}).chose_shm_size;
  };
  EXPECT_FALSE(chose(crio_names("own")));
  for (const char* name : {"shm-size.crio.io", "io.kubernetes.cri-o.ShmSize"}) {
    EXPECT_TRUE(chose(both(crio_names("own"), {{name, "1Gi"}}))) << name;
    EXPECT_FALSE(chose(both(containerd_names("own"), {{name, "1Gi"}}))) << name;
  }
}

TEST(ReadPod, OtherEnginesContainersAreNoPods) {
  EXPECT_EQ(identity("/docker/ab12", nullptr), "no pod");
  EXPECT_EQ(identity("/libpod_parent/libpod-ab12", {{"io.kubernetes.cri-o.ContainerType", "container"}}),
            "no pod");
}

TEST(ReadPod, WithoutAnnotationsTheCgroupAndTheTerminationLogTell) {
  const std::string log = "/var/lib/kubelet/pods/9d-58/containers/main/0f3a";
  for (const char* cgroup :
       {"/kubepods/pod9d-58/ab12", "/kubelet/kubepods/besteffort/pod9d-58/ab12",
        "kubepods-pod9d_58.slice:docker:ab12", "kubelet-kubepods-burstable-pod9d_58.slice:docker:ab12"}) {
    EXPECT_EQ(identity(cgroup, nullptr, log), "/9d-58/main") << cgroup;
  }
  EXPECT_EQ(identity("/kubepods/pod77/ab12", nullptr, log), "/77/") << "another pod's log";
  EXPECT_EQ(identity("kubepods.slice:docker:ab12", nullptr), "//");
}

TEST(ReadPod, TheCgroupStandsInForAMissingUid) {
  Json names = containerd_names("own");
  names.erase("io.kubernetes.cri.sandbox-uid");
  EXPECT_EQ(identity("/kubepods/pod9d-58/ab12", names), "own/9d-58/own-main");
}

}  // namespace
}  // namespace accel
