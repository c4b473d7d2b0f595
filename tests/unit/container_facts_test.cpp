// What the OCI specification allows, whether or not an engine writes it so.
#include <gtest/gtest.h>

#include "host/container.hpp"

namespace accel {
namespace {

Container container_of(const std::string& text) {
  return read_container(Spec(parse_json(text, "spec")), "/b");
}

Volume volume_of(const std::string& mount) {
  return container_of(R"({"mounts":[)" + mount + "]}").volumes.at(0);
}

std::size_t nodes_listed_under(const std::string& rules, const std::string& type = "c") {
  return container_of(R"({"linux":{"devices":[{"type":")" + type +
                      R"(","path":"/dev/x","major":1,"minor":2}],)" + R"("resources":{"devices":[)" + rules +
                      "]}}}")
      .listed_nodes.size();
}

TEST(ContainerFacts, EverySpellingOfADestinationIsTheSamePlace) {
  for (const std::string path : {"/dev/shm", "dev/shm", "//dev/shm/", "/dev/./shm/.", "/../dev/x/../shm"}) {
    EXPECT_EQ(volume_of(R"({"destination":")" + path + "\"}").destination, "/dev/shm") << path;
  }
  EXPECT_EQ(volume_of(R"({"destination":"/dev/.."})").destination, "/");
}

TEST(ContainerFacts, ARelativeBindSourceIsInTheBundle) {
  EXPECT_EQ(volume_of(R"({"source":"dev","options":["rbind"]})").source, "/b/dev");
  EXPECT_EQ(volume_of(R"({"source":"dev","type":"bind"})").source, "/b/dev");
  EXPECT_EQ(volume_of(R"({"source":"tmpfs","type":"tmpfs"})").source, "tmpfs");
}

TEST(ContainerFacts, AnUnbufferedDeviceIsACharacterDevice) {
  EXPECT_EQ(nodes_listed_under("", "u"), 1);
  EXPECT_EQ(nodes_listed_under("", "b"), 0);
}

TEST(ContainerFacts, NodesTellNothingOnlyWhereTheLastWideRuleAllowsThemAll) {
  EXPECT_EQ(nodes_listed_under(R"({"allow":false},{"allow":true})"), 0);
  EXPECT_EQ(nodes_listed_under(R"({"allow":true,"type":"c","major":-1,"minor":-1,"access":"rwm"})"), 0);
  EXPECT_EQ(nodes_listed_under(R"({"allow":true},{"allow":false})"), 1);
  EXPECT_EQ(nodes_listed_under(R"({"allow":true,"type":"b"})"), 1);
  EXPECT_EQ(nodes_listed_under(R"({"allow":true,"type":"c","access":"m"})"), 1);
}

}  // namespace
}  // namespace accel
