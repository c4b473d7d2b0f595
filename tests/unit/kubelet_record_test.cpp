#include <gmock/gmock.h>

#include "host/schedulers/kubelet.hpp"
#include "oci/json.hpp"

namespace accel {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// The variable A=1, a read-only mount of /out on /in, and the node /dev/b as /dev/a.
constexpr std::string_view kAnswer = "CgYKAUESATESDQoDL2luEgQvb3V0GAEaFAoGL2Rldi9hEgYvZGV2L2IaAnJ3";

std::string entry(const std::string& uid, const std::string& name, const std::string& resource,
                  const std::string& ids) {
  return R"({"PodUID":")" + uid + R"(","ContainerName":")" + name + R"(","ResourceName":")" + resource +
         R"(","DeviceIDs":)" + ids + R"(,"AllocResp":")" + std::string(kAnswer) + R"("})";
}

std::string record(const std::string& entries, const std::string& registered = "{}") {
  return R"({"Data":{"PodDeviceEntries":)" + entries + R"(,"RegisteredDevices":)" + registered +
         R"(},"Checksum":27})";
}

std::optional<KubeletRecord> parse_record(std::string_view text) {
  return parse_kubelet_record(text, {.uid = "u1", .container_name = "main"});
}

KubeletRecord parsed(std::string_view text) {
  return parse_record(text).value_or(KubeletRecord{.resources{"unreadable"}});
}

Strings ids_in(std::string_view text) {
  Strings ids;
  for (const KubeletRecord::Entry& own : parsed(text).entries) append(ids, own.ids);
  return ids;
}

TEST(KubeletRecord, GivesOnlyThisContainersIds) {
  const Strings entries{entry("u1", "main", "a/x", R"({"0":["first"],"1":["second"]})"),
                        entry("u10", "main", "a/x", R"({"-1":["other pod"]})"),
                        entry("u1", "main2", "a/x", R"({"-1":["sibling"]})"),
                        entry("u1", "main", "b/y", R"({"-1":["last"]})")};
  EXPECT_THAT(ids_in(record("[" + join(entries, ",") + "]")), ElementsAre("first", "second", "last"));
}

TEST(KubeletRecord, ReadsEveryFormOfIds) {
  EXPECT_THAT(ids_in(record("[" + entry("u1", "main", "a/x", R"(["before NUMA"])") + "]")),
              ElementsAre("before NUMA"));
  EXPECT_THAT(ids_in(record("[" + entry("u1", "main", "a/x", R"({"0":["GPU-1::3"]})") + "]")),
              ElementsAre("GPU-1"));
}

TEST(KubeletRecord, KnowsResourcesThatAreRegisteredOrStillAllocated) {
  const std::string text =
      record("[" + entry("u2", "main", "gone/x", "{}") + "]", R"({"a/x":["1"],"b/y":[]})");
  EXPECT_THAT(parsed(text).resources, UnorderedElementsAre("a/x", "b/y", "gone/x"));
  EXPECT_THAT(parsed(record("null", "null")).resources, IsEmpty());
}

TEST(KubeletRecord, IgnoresTheBootIdOfNewerKubelets) {
  std::string text = record("[" + entry("u1", "main", "a/x", R"({"0":["id"]})") + "]");
  text.insert(text.size() - 1, R"(,"BootID":"1b5c")");
  EXPECT_THAT(ids_in(text), ElementsAre("id"));
}

TEST(KubeletRecord, AnIdCannotPoseAsAnEntry) {
  const std::string id = to_text(entry("u1", "main", "a/x", R"({"0":["stolen"]})"));
  const KubeletRecord found = parsed(record("[" + entry("u2", "main", "a/x", "[" + id + "]") + "]"));
  EXPECT_THAT(found.resources, ElementsAre("a/x"));
  EXPECT_THAT(found.entries, IsEmpty());
}

TEST(KubeletRecord, ARecordThatWasCutShortIsUnreadable) {
  const std::string text =
      record("[" + entry("u1", "main", "a/x", R"({"0":["id"]})") + "]", R"({"a/x":["id"]})");
  for (std::size_t size = 0; size < text.find("Checksum"); ++size)
    EXPECT_FALSE(parse_record(text.substr(0, size))) << size;
  EXPECT_FALSE(parse_record(R"({"version":2,"Checksum":27})"));
}

TEST(PluginAnswer, HasVariablesMountPointsAndHostNodes) {
  const PluginAnswer answer = parse_plugin_answer(kAnswer);
  EXPECT_THAT(answer.variables.entries, ElementsAre("A=1"));
  EXPECT_THAT(answer.mount_points, ElementsAre("/in"));
  EXPECT_THAT(answer.node_paths, ElementsAre("/dev/b"));
}

TEST(PluginAnswer, LeavesOutWhatWasCutShort) {
  for (std::size_t size = 0; size + 4 <= kAnswer.size(); ++size)
    EXPECT_THAT(parse_plugin_answer(kAnswer.substr(0, size)).node_paths, IsEmpty()) << size;
}

}  // namespace
}  // namespace accel
