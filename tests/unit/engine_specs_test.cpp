// Edits the specs in tests/e2e/specs, which real engines wrote.
#include <random>

#include "deliver/spec_writer.hpp"
#include "fake_host.hpp"
#include "host/container.hpp"
#include "oci/spec.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

using testing::HasSubstr;

std::string bundles() { return ACCEL_SOURCE_DIR "/tests/e2e/specs/"; }

Json original(const std::string& name) { return parse_json(read_file(bundles() + name), name); }

Strings spec_names() {
  return list_directory(bundles(), [](std::string_view name) {
    return name.ends_with(".json") && !name.ends_with(".process.json");
  });
}

Spec edited(const Json& json, const std::string& request = "HABANA_VISIBLE_DEVICES=0,1") {
  Spec spec(json);
  apply_to_spec(fake::Scene{.container = read_container(spec, "/nowhere")}.plan({request}), spec);
  return spec;
}

std::string shm_size(const Spec& spec) {
  const auto position = find_shm_mount(spec);
  for (const std::string& option :
       position ? value_at<Strings>(spec["mounts"][*position], "options") : Strings{}) {
    if (option.starts_with("size=")) return option;
  }
  return "none";
}

// A list that we made and emptied again means the same as none.
Json without_empty_parts(Json value) {
  if (!value.is_structured()) return value;
  for (auto part = value.begin(); part != value.end();) {
    *part = without_empty_parts(*part);
    part = value.is_object() && part->empty() ? value.erase(part) : std::next(part);
  }
  return value;
}

TEST(EngineSpecs, EachGetsItsNodesWithOneExactRuleEach) {
  ASSERT_GE(spec_names().size(), 20);
  const Json node{{"path", "/dev/card1"}, {"type", "c"}, {"major", 240}, {"minor", 1},
                  {"fileMode", 0666},     {"uid", 0},    {"gid", 0}};
  const Json rule{{"allow", true}, {"type", "c"}, {"major", 240}, {"minor", 1}, {"access", "rwm"}};
  for (const std::string& name : spec_names()) {
    const Json before = original(name);
    const Spec spec = edited(before);
    EXPECT_TRUE(contains(spec["linux/devices"], node)) << name;
    EXPECT_TRUE(contains(spec["linux/resources/devices"], rule)) << name;
    EXPECT_EQ(spec["linux/devices"].size(), at(before, "linux/devices").size() + 3) << name;
    // docker-device.json already allows 240:0.
    const std::size_t new_rules = name == "docker-device.json" ? 2 : 3;
    EXPECT_EQ(spec["linux/resources/devices"].size(),
              at(before, "linux/resources/devices").size() + new_rules)
        << name;
  }
}

TEST(EngineSpecs, OnlyADefaultSizedTmpfsGrows) {
  for (const char* name :
       {"docker-default.json", "docker-user.json", "docker-read-only.json", "docker-privileged.json"}) {
    EXPECT_EQ(shm_size(edited(original(name))), "size=34359738368") << name;
  }
  for (const char* name : {"docker-shm-size.json", "docker-ipc-host.json", "docker-ipc-none.json",
                           "k8s-hostipc.json", "k8s-emptydir-limit.json", "k8s-default-sandbox.json"}) {
    // With every card, the container needs no files of ours.
    EXPECT_EQ(edited(original(name), "HABANA_VISIBLE_DEVICES=all")["mounts"], original(name)["mounts"])
        << name;
  }
}

TEST(EngineSpecs, TheCapabilityIsAddedAsDockerAddsIt) {
  const auto sets_with_nice = [](const std::string& name) {
    const Spec spec = edited(original(name));
    Strings sets;
    for (const auto& set : spec["process/capabilities"].items()) {
      if (contains(set.value(), "CAP_SYS_NICE")) sets.push_back(set.key());
    }
    return join(sets, " ");
  };
  EXPECT_EQ(sets_with_nice("docker-default.json"), "bounding effective permitted");
  EXPECT_EQ(sets_with_nice("docker-user.json"), "bounding");
  EXPECT_EQ(sets_with_nice("podman5-user.json"), "bounding");
  EXPECT_EQ(sets_with_nice("k8s-nonroot.json"), "");
}

TEST(EngineSpecs, NumaCallsJoinAnExistingFilterOnly) {
  const auto last_rule = [](const std::string& name) {
    return to_text(edited(original(name))["linux/seccomp/syscalls"].back());
  };
  const std::string all =
      R"({"action":"SCMP_ACT_ALLOW","names":["get_mempolicy","mbind","set_mempolicy","set_mempolicy_home_node",)"
      R"("process_vm_readv","process_vm_writev"]})";
  EXPECT_EQ(last_rule("docker-default.json"), all);
  EXPECT_EQ(last_rule("k8s-seccomp.json"), all);
  EXPECT_TRUE(edited(original("k8s-default.json"))["linux/seccomp"].is_null());
}

TEST(EngineSpecs, ADenyRuleAfterAnAllowRuleIsOverruled) {
  Json json = original("docker-default.json");
  Json rule{{"allow", true}, {"type", "c"}, {"major", 240U}, {"minor", 0U}, {"access", "rwm"}};
  json["linux"]["resources"]["devices"] = {rule, {{"allow", false}, {"access", "rwm"}}};
  EXPECT_EQ(edited(json)["linux/resources/devices"][2], rule);
}

TEST(EngineSpecs, EditingIsIdempotentAndLosesNothing) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc*): the same cases on every run
  for (const std::string& name : spec_names()) {
    for (int round = 0; round < 3; ++round) {
      Json json = original(name);
      json["org.example.unknown"] = {
          {"big", random() | std::uint64_t{1} << 63U}, {"low", -(1LL << 62)}, {"text", "é\n"}};
      json["process"]["env"].push_back("HABANA_VISIBLE_MODULES=all");
      json["mounts"][random() % json["mounts"].size()]["unknown"] = random();
      const std::string request = fmt::format("HABANA_VISIBLE_DEVICES={},{}", random() % 8, random() % 8);

      const Spec once = edited(json, request);
      const Json reread = parse_json(to_text(once.document()), name);
      EXPECT_EQ(edited(reread, request).document(), reread) << name;

      Spec undone(reread);
      ASSERT_TRUE(undone.has_edits_from(once.journal())) << name;
      undone.undo(once.journal());
      EXPECT_EQ(to_text(without_empty_parts(undone.document())), to_text(without_empty_parts(json))) << name;
      EXPECT_FALSE(Spec(json).has_edits_from(once.journal())) << name;
    }
  }
}

TEST(Json, NestingIsLimitedOutsideStringsOnly) {
  const auto nested = [](std::size_t depth) {
    return "{\"a\":" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
  };
  EXPECT_TRUE(parse_json(nested(128), "x").is_object());
  EXPECT_THAT([&] { parse_json(nested(129), "x"); },
              testing::ThrowsMessage<Error>(HasSubstr("the limit is 128")));
  EXPECT_EQ(text_at(parse_json(R"({"a":"\")" + std::string(500, '[') + "\"}", "x"), "a").size(), 501);
}

}  // namespace
}  // namespace accel
