// Crosses every variable with every setting that restricts it, on every route.
#include "app/start.hpp"
#include "fake_host.hpp"
#include "oci/json.hpp"

namespace accel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A host with eight devices of each vendor, and one adapter. Another container holds each vendor's device 7.
Decision decide(const Start& start, const std::string& settings,
                const std::optional<KubeletFacts>& kubelet = {}) {
  Facts facts{start, parse_settings(settings, "config.toml", vendors()), {.memory = 64 * fake::kGiB}};
  EXPECT_THAT(texts_of(facts.file.errors), IsEmpty());
  EXPECT_THAT(texts_of(facts.file.unknown_keys), IsEmpty());
  facts.kubelet = kubelet;
  facts.vendors = admit(facts, infos_of());
  for (VendorFacts& vendor : facts.vendors) {
    vendor.inventory = fake::inventory();
    vendor.inventory.devices[7].holders = {{"other"}};
    for (Device& device : vendor.inventory.devices) {
      device.model = vendor.info->name;
      if (vendor.info->devices_variable.empty()) device.kind = Device::Kind::integrated;
      device.place = {.numa_node = 0, .cpus = "0"};
      device.nodes[0].number.major += static_cast<std::uint32_t>(vendor.info->name.size());
    }
  }
  facts.rdma.adapters = {
      {.name = "mlx5_0", .is_active = true, .node = fake::node("/dev/infiniband/uverbs0", 192)}};
  facts.available_cpus = {0, 1};
  return choose(facts);
}

// All that a decision gives, in words such as "nvidia:0" and "adapters".
Strings gifts_of(const Decision& decision) {
  Strings gifts;
  for (const Device& device : decision.devices) gifts.push_back(device.model + ":" + device.index);
  for (const Grant& grant : decision.grants) {
    for (const Grant::Extra& extra : grant.extras) {
      gifts.emplace_back(extra.name);
      if (extra.may_create_nodes) gifts.emplace_back("new nodes");
    }
    append(gifts, grant.driver_capabilities);
    if (!grant.given.empty() && !grant.holds_devices) gifts.emplace_back("monitor");
  }
  if (!decision.adapter_nodes.empty()) gifts.emplace_back("adapters");
  if (decision.shm_bytes && decision.shm_bytes->value == 40 * fake::kGiB) gifts.emplace_back("shm");
  if (decision.shm_huge_pages) gifts.emplace_back("huge pages");
  if (decision.cpus) gifts.emplace_back("cpus");
  return gifts;
}

Json spec_with(const Strings& variables, const std::string& more = "{}") {
  Json spec = parse_json(R"({"process": {"capabilities": {"bounding": ["CAP_CHOWN"]}},
    "mounts": [{"destination": "/dev/shm", "type": "tmpfs", "options": ["size=65536k"]}]})",
                         "the spec");
  spec["process"]["env"] = variables;
  spec.merge_patch(parse_json(more, "the rest of the spec"));
  return spec;
}

Settings settings_in(const std::string& text) {
  return parse_settings(text, "config.toml", vendors()).settings;
}

struct Way {
  const char* name = nullptr;
  Route route;
  bool is_typed = false;  // The variables are the user's own, and not the image's.

  [[nodiscard]] Start start(const Strings& variables, const std::string& settings) const {
    if (!route.runs_as_caller)
      return start_from_spec(route, Spec(spec_with(variables)), "/nowhere", settings_in(settings));
    const Container container{.shm{.kind = SharedMemory::Kind::own_tmpfs, .bytes = 64 * fake::kMiB}};
    const bool reads_image = route.default_request == Route::Default::from_settings;
    Strings callers = is_typed ? variables : Strings{};
    // Otherwise this route's default, which is every device, would hide what the variable did.
    for (const Vendor& vendor : reads_image ? Vendors{} : vendors())
      callers.insert(callers.begin(), fmt::format("{}=", vendor.devices_variable));
    return start_as_caller(
        route, container, {callers},
        reads_image ? std::optional(Environment{is_typed ? Strings{} : variables}) : std::nullopt,
        settings_in(settings));
  }
};

constexpr std::array kWays{Way{"our runtime", kSpecRoute},
                           Way{"precreate", kPrecreateRoute},
                           Way{"the hook alone", kHookRoute},
                           Way{"explain", kExplainRoute},
                           Way{"enroot, from the image", kEnrootRoute},
                           Way{"enroot, typed", kEnrootRoute, true},
                           Way{"accel-ctk exec", kApptainerRoute, true}};

struct Ask {
  Strings variables;
  std::string gift;
  std::string vendor;
  Strings forbidden_by;  // Besides the settings that forbid everything of the vendor's.
};

std::vector<Ask> asks() {
  const std::string gpu = "NVIDIA_VISIBLE_DEVICES=0";
  const std::string extras = "nvidia.extras = []";
  const std::string no_adapters = "rdma.allow_requests = false";
  const std::string exclusive = "sharing.policy = 'exclusive'";
  return {{{gpu}, "nvidia:0", "nvidia", {}},
          {{"NVIDIA_VISIBLE_DEVICES=0,1"},
           "nvidia:1",
           "nvidia",
           {"nvidia.max_devices = 1", "nvidia.exclude = ['GPU-a1']"}},
          {{"NVIDIA_VISIBLE_DEVICES=7"}, "nvidia:7", "nvidia", {exclusive}},
          {{"AMD_VISIBLE_DEVICES=1"}, "amd:1", "amd", {}},
          {{"DOCKER_RESOURCE_AMD_GPU=1"}, "amd:1", "amd", {"amd.swarm_resources = []"}},
          {{"HABANA_VISIBLE_DEVICES=1"}, "gaudi:1", "gaudi", {}},
          {{"HABANA_VISIBLE_MODULES=6"}, "gaudi:1", "gaudi", {}},
          {{"HABANA_VISIBLE_PCI_BUS_IDS=0000:11:00.0"}, "gaudi:1", "gaudi", {}},
          {{gpu, "NVIDIA_DRIVER_CAPABILITIES=compat32"},
           "compat32",
           "nvidia",
           {"nvidia.allowed_driver_capabilities = []"}},
          {{"AMD_VISIBLE_DEVICES=1", "AMD_DRIVER_CAPABILITIES=all"},
           "compute",
           "amd",
           {"amd.allowed_driver_capabilities = []"}},
          {{"HABANA_VISIBLE_DEVICES=1", "HABANA_DRIVER_CAPABILITIES=utility"},
           "utility",
           "gaudi",
           {"gaudi.allowed_driver_capabilities = []"}},
          {{gpu, "NVIDIA_IMEX_CHANNELS=0"}, "imex-channel", "nvidia", {extras}},
          {{gpu, "NVIDIA_GDS=enabled"}, "gds", "nvidia", {extras}},
          {{gpu, "NVIDIA_NVSWITCH=enabled"}, "nvswitch", "nvidia", {extras}},
          {{gpu, "NVIDIA_GDRCOPY=enabled"}, "gdrcopy", "nvidia", {extras}},
          {{gpu, "NVIDIA_MOFED=enabled"}, "adapters", "nvidia", {extras, no_adapters}},
          {{gpu, "ACCEL_RDMA=all"}, "adapters", "nvidia", {no_adapters}},
          {{gpu, "ACCEL_SHM_SIZE=40g"}, "shm", "nvidia", {"shm.grow = false", "shm.maximum = '1g'"}},
          {{gpu, "ACCEL_SHM_HUGE_PAGES=yes"}, "huge pages", "nvidia", {"shm.huge_pages = false"}},
          {{gpu, "ACCEL_NUMA=local"}, "cpus", "nvidia", {}},
          {{gpu, "ACCEL_MONITOR=yes"}, "monitor", "nvidia", {exclusive, "nvidia.max_devices = 1"}}};
}

bool gives(const Start& start, const std::string& settings, const std::string& gift) try {
  return contains(gifts_of(decide(start, settings)), gift);
} catch (const Error&) {
  return false;
}

TEST(Trust, EachVariableGetsWhatNoSettingForbids) {
  std::set<std::string> settings{""};
  for (const Ask& ask : asks()) {
    settings.insert(ask.forbidden_by.begin(), ask.forbidden_by.end());
    settings.insert({ask.vendor + ".enabled = false", ask.vendor + ".unprivileged_variables = false"});
  }
  for (const std::string& setting : settings) {
    for (const Way& way : kWays) {
      for (const Ask& ask : asks()) {
        const bool is_forbidden =
            contains(ask.forbidden_by, setting) || setting == ask.vendor + ".enabled = false" ||
            (setting == ask.vendor + ".unprivileged_variables = false" && !way.is_typed);
        EXPECT_EQ(gives(way.start(ask.variables, setting), setting, ask.gift), !is_forbidden)
            << ask.variables.back() << " on " << way.name << " with " << setting;
      }
    }
  }
}

TEST(Trust, TheTableHasEveryVendorsVariables) {
  std::string all =
      "NVIDIA_MIG_CONFIG_DEVICES= NVIDIA_MIG_MONITOR_DEVICES=";  // These have a test of their own.
  for (const Ask& ask : asks()) all += join(ask.variables, " ");
  for (const Vendor& vendor : vendors()) {
    VendorInfo::Words names{vendor.devices_variable, vendor.modules_variable, vendor.pci_variable,
                            vendor.capabilities_variable};
    for (const SwitchInfo& each : vendor.switches) names.push_back(each.variable);
    for (const std::string_view name : names) EXPECT_THAT(all, HasSubstr(std::string(name) + "="));
  }
}

TEST(Trust, TheVendorsCommandObeysTheSameSettings) {
  const CommandFlags flags{
      .devices{"0,1"}, .driver_capabilities{"compat32"}, .switches{{"imex-channel", {"0"}}}};
  for (const auto& [route, who] : {std::pair{kCallerCommandRoute, Asker::Who::local_user},
                                   {kEngineCommandRoute, Asker::Who::administrator}}) {
    const Start start{
        route, {}, read_wishes(flags, vendor_named("nvidia")), {.who = who, .chose_by_flag = true}};
    for (const auto& [gift, setting] : {std::pair{"nvidia:1", "nvidia.enabled = false"},
                                        {"nvidia:1", "nvidia.max_devices = 1"},
                                        {"nvidia:1", "nvidia.exclude = ['GPU-a1']"},
                                        {"compat32", "nvidia.allowed_driver_capabilities = []"},
                                        {"imex-channel", "nvidia.extras = []"}}) {
      EXPECT_TRUE(gives(start, "amd.default_request = 'all'", gift)) << gift;
      EXPECT_FALSE(gives(start, setting, gift)) << setting;
    }
    EXPECT_FALSE(gives(start, "amd.default_request = 'all'", "amd:0"));
  }
}

constexpr const char* kAdministrator = R"({"process": {"capabilities": {"bounding": ["CAP_SYS_ADMIN"]}}})";

Start in_spec(const Strings& variables, const std::string& more = "{}", const std::string& program = "") {
  return start_from_spec(kSpecRoute, Spec(spec_with(variables, more)), "/nowhere", settings_in(""), "id",
                         program);
}

TEST(Trust, ManagingMigAndPassingThePolicyNeedAnAdministrator) {
  for (const auto& [variable, gift] : {std::pair{"NVIDIA_MIG_CONFIG_DEVICES=all", "mig-config"},
                                       {"NVIDIA_MIG_MONITOR_DEVICES=all", "mig-monitor"},
                                       {"ACCEL_MONITOR=yes", "monitor"}}) {
    const Strings variables{"NVIDIA_VISIBLE_DEVICES=0", variable};
    const std::string policy = "sharing.policy = 'exclusive'";
    EXPECT_TRUE(gives(in_spec(variables, kAdministrator), policy, gift)) << gift;
    EXPECT_FALSE(gives(in_spec(variables), policy, gift)) << gift;
    Json joined = spec_with(variables, kAdministrator);
    joined["linux"]["namespaces"] = {{{"type", "user"}, {"path", "/proc/1/ns/user"}}};
    EXPECT_FALSE(gives(in_spec(variables, to_text(joined)), policy, gift)) << gift;
  }
}

TEST(Trust, NoVariableCreatesAChannelOrBringsAnAdapterWithoutADevice) {
  const Start channel = in_spec({"NVIDIA_VISIBLE_DEVICES=0", "NVIDIA_IMEX_CHANNELS=0"});
  EXPECT_FALSE(gives(channel, "", "new nodes"));
  EXPECT_TRUE(gives(channel, "nvidia.extras = ['imex', 'imex-creation']", "new nodes"));
  EXPECT_FALSE(gives(in_spec({"NVIDIA_VISIBLE_DEVICES=none", "NVIDIA_MOFED=enabled"}), "", "adapters"));
}

std::string devices_of(const Decision& decision) {
  Strings gifts = gifts_of(decision);
  std::erase_if(gifts, [](const std::string& gift) { return !contains(gift, ':'); });
  return join(gifts, " ");
}

std::string hook(const std::string& stage, const std::string& program, const std::string& argument) {
  return fmt::format(R"("hooks": {{"{0}": [{{"path": "/{1}", "args": ["{1}", "{2}"]}}]}})", stage, program,
                     argument);
}

TEST(Trust, NoVariableWidensAFixedChoice) {
  const std::string amd_node =
      R"("linux": {"devices": [{"path": "/dev/dri/renderD1", "type": "c", "major": 243, "minor": 1}]})";
  const std::string cdi =
      "{" + hook("createRuntime", "accel-container-hook", "--cdi=amd") + "," + amd_node + "}";
  const std::string vendors_cdi = "{" + hook("createContainer", "nvidia-cdi-hook", "update-ldcache") + "}";
  const std::string flag = "{" + hook("prestart", "nvidia-container-runtime-hook", "prestart") + "}";
  const std::string amd = "/usr/bin/accel-amd-container-runtime";
  struct Case {
    const char* name;
    Start start;
    const char* devices;
  };
  const std::vector<Case> cases{
      {"CDI",
       in_spec({"NVIDIA_VISIBLE_DEVICES=all", "HABANA_VISIBLE_DEVICES=2", "DOCKER_RESOURCE_AMD_GPU=3"}, cdi),
       "amd:1"},
      {"the vendor's CDI file", in_spec({"HABANA_VISIBLE_DEVICES=all"}, vendors_cdi), ""},
      {"--gpus",
       in_spec({"NVIDIA_VISIBLE_DEVICES=2", "HABANA_VISIBLE_DEVICES=all", "AMD_VISIBLE_DEVICES=1",
                "DOCKER_RESOURCE_GPU=GPU-a3"},
               flag),
       "nvidia:2"},
      {"a runtime name", in_spec({"AMD_VISIBLE_DEVICES=1", "NVIDIA_VISIBLE_DEVICES=all"}, "{}", amd),
       "amd:1"},
      {"a runtime name and --device", in_spec({"NVIDIA_VISIBLE_DEVICES=all"}, "{" + amd_node + "}", amd), ""},
      {"a runtime name, and a name for another vendor",
       in_spec({"AMD_VISIBLE_DEVICES=1", "NVIDIA_VISIBLE_DEVICES=2"}, "{}", amd), "nvidia:2 amd:1"},
      {"a runtime name that is only the default", in_spec({"NVIDIA_VISIBLE_DEVICES=2"}, "{}", amd),
       "nvidia:2"},
      {"Swarm",
       in_spec(
           {"DOCKER_RESOURCE_NVIDIA-GPU=GPU-a3", "NVIDIA_VISIBLE_DEVICES=all", "AMD_VISIBLE_DEVICES=all"}),
       "nvidia:3"},
      {"Swarm without a request", in_spec({"DOCKER_RESOURCE_NVIDIA-GPU=GPU-a3"}), ""},
      {"an image's Swarm variable", in_spec({"DOCKER_RESOURCE_AMD_GPU=all", "AMD_VISIBLE_DEVICES=1"}),
       "amd:1"},
      {"void", in_spec({"DOCKER_RESOURCE_AMD_GPU=1", "AMD_VISIBLE_DEVICES=void"}), ""}};
  for (const Case& c : cases) EXPECT_EQ(devices_of(decide(c.start, "")), c.devices) << c.name;
  EXPECT_EQ(devices_of(decide(in_spec({}, cdi), "gaudi.default_request = 'all'")), "amd:1");
}

TEST(Trust, APodGetsItsAllocationAndWhatItsPluginSet) {
  const std::string pod = R"("annotations": {"io.kubernetes.cri.container-type": "container"})";
  const std::string capability = R"("process": {"capabilities": {"bounding": ["CAP_SYS_ADMIN"]}})";
  const std::string privileged = R"("linux": {"resources": {"devices": [{"allow": true, "access": "rwm"}]}})";
  const auto kubelet = [](const Strings& answer) {
    return KubeletFacts{KubeletRecord{.resources{"nvidia.com/gpu"},
                                      .entries{{.resource = "nvidia.com/gpu", .answer{{answer}}}}}};
  };
  const Strings greedy{"NVIDIA_VISIBLE_DEVICES=2", "AMD_VISIBLE_DEVICES=3", "NVIDIA_MOFED=enabled"};
  const KubeletFacts one = kubelet({"NVIDIA_VISIBLE_DEVICES=GPU-a1"});
  const Start plain = in_spec(greedy, "{" + pod + "," + capability + "}");
  EXPECT_EQ(devices_of(decide(plain, "", one)), "nvidia:1");
  EXPECT_THAT(decide(plain, "rdma.allow_pod_requests = true", one).adapter_nodes, IsEmpty());
  EXPECT_EQ(
      devices_of(decide(in_spec(greedy, "{" + pod + "," + capability + "," + privileged + "}"), "", one)),
      "nvidia:1 nvidia:2 amd:3");
  const KubeletFacts with_adapters = kubelet({"NVIDIA_VISIBLE_DEVICES=GPU-a1", "NVIDIA_MOFED=enabled"});
  EXPECT_EQ(decide(plain, "rdma.allow_requests = false", with_adapters).adapter_nodes.size(), 1);
}

TEST(Trust, AnImageAddsNoVendorToASlurmJob) {
  const auto devices = [](const Strings& callers, const Strings& images) {
    Start start = start_as_caller(kEnrootRoute, {}, {callers}, Environment{images}, settings_in(""));
    start.asker.job = {
        .exists = true, .granted{"0"}, .node{.has_gres_conf = true, .gpu_files{{"/dev/another-vendors"}}}};
    return devices_of(decide(start, ""));
  };
  EXPECT_EQ(devices({}, {"AMD_VISIBLE_DEVICES=1"}), "");
  EXPECT_EQ(devices({"AMD_VISIBLE_DEVICES=1"}, {}), "amd:1");
}

TEST(Trust, ADefaultThatCannotBeMetStopsNoContainer) {
  for (const char* settings : {"nvidia.default_request = 'al'", "nvidia.default_request = 'free:9'",
                               "nvidia.default_request = 'all'\nnvidia.max_devices = 1"}) {
    const Decision decision = decide(in_spec({}), settings);
    EXPECT_EQ(devices_of(decision), "") << settings;
    EXPECT_THAT(texts_of(decision.grants[1].problems), ElementsAre(HasSubstr("nvidia.default_request")));
  }
  EXPECT_THAT(
      texts_of(decide(in_spec({"AMD_VISIBLE_DEVICES=1"}), "rdma.default_request = 'nearset'").problems),
      ElementsAre(HasSubstr("no RDMA adapter nearset")));
}

}  // namespace
}  // namespace accel
