// What `configure --replace` makes of the vendors' settings, read back as the runtime reads ours.
#include "admin/vendor_tools.hpp"
#include "app/vendors.hpp"
#include "configure/settings_import.hpp"
#include "configure_fixture.hpp"
#include "ctk/vendor_list.hpp"
#include "host/settings/file.hpp"

namespace accel::configure {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Proposal import_beside(const Options& options, const std::string& /*program*/) {
  const std::string directory = parent_path(options.config_file);
  Proposal proposal;
  ImportedSettings imported;
  for (const ctk::VendorTools& tools : ctk::vendor_tools()) {
    if (tools.settings_source.read_file != nullptr)
      tools.settings_source.read_file(fmt::format("{}/{}", directory, tools.info->name), imported);
  }
  add_imported_settings(imported, options.config_file, proposal);
  return proposal;
}

struct ConfigureImport : ConfigureTest {
  ConfigureImport() : ConfigureTest(import_beside, "ours") {}

  [[nodiscard]] Settings settings() const {
    const SettingsFile file = load_settings(vendors(), path("ours"));
    EXPECT_THAT(file.errors, IsEmpty());
    EXPECT_THAT(file.unknown_keys, IsEmpty());
    return file.settings;
  }
};

TEST_F(ConfigureImport, TheVendorsDefaultsChangeNothing) {
  write("nvidia", R"(disable-require = false
supported-driver-capabilities = "compat32,compute,display,graphics,ngx,utility,video"
[nvidia-container-cli]
environment = []
ldconfig = "@/sbin/ldconfig"
load-kmods = true
[nvidia-container-runtime]
log-level = "info"
mode = "auto"
runtimes = ["docker-runc", "runc", "crun"]
[nvidia-container-runtime.modes.cdi]
default-kind = "nvidia.com/gpu"
)");
  write("gaudi", "disable-require = false\n[network-layer-routes]\npath = '/etc/habanalabs/gaudinet.json'\n");
  write("amd", R"({"enabled":false,"gpusStatus":{"0":{"accessibility":1}}})");
  const Proposal proposal = configure();
  EXPECT_THAT(proposal.changes, IsEmpty());
  EXPECT_THAT(proposal.notes, IsEmpty());
}

TEST_F(ConfigureImport, NeitherAStockListOfRuntimesNorNoCgroupsIsAChoiceForUs) {
  for (const std::string list :
       {"'docker-runc', 'runc'", "'docker-runc', 'runc', 'crun'", "'runc', 'crun'"}) {
    write("nvidia",
          "nvidia-container-cli.no-cgroups = true\nnvidia-container-runtime.runtimes = [" + list + "]");
    EXPECT_THAT(configure().changes, IsEmpty()) << list;
  }
}

TEST_F(ConfigureImport, NvidiasSettingsBecomeOurs) {
  write("nvidia", R"(accept-nvidia-visible-devices-envvar-when-unprivileged = false
accept-nvidia-visible-devices-as-volume-mounts = true
disable-require = true
supported-driver-capabilities = "compute, utility,compat32"
swarm-resource = "DOCKER_RESOURCE_A,DOCKER_RESOURCE_B"
[features]
ignore-imex-channel-requests = true
disable-imex-channel-creation = true
disable-cuda-compat-lib-hook = true
[nvidia-container-cli]
root = '/no/such "driver"'
no-cgroups = true
[nvidia-container-runtime]
runtimes = ["crun"]
)");
  Settings expected = default_settings(vendors());
  expected.runtimes = {"crun"};
  VendorSettings& nvidia = expected.vendors.at("nvidia");
  nvidia = {.unprivileged_variables = false,
            .volume_mount_requests = true,
            .swarm_resources{"DOCKER_RESOURCE_A", "DOCKER_RESOURCE_B"},
            .driver_capabilities{"utility", "compute"},
            .allowed_driver_capabilities{"utility", "compute", "compat32"},
            .driver_root = "/no/such \"driver\"",
            .device_root = "/no/such \"driver\"",
            .own = nvidia.own};
  nvidia.own["unmet_requirements"] = std::string("ignore");
  nvidia.own["forward_compatibility"] = false;
  nvidia.extras = Strings{"mig-management", "gds", "mofed", "nvswitch", "gdrcopy"};
  configure();
  EXPECT_EQ(settings(), expected);

  const Files once = files();
  EXPECT_THAT(configure().notes, IsEmpty());
  EXPECT_EQ(files(), once);
}

TEST_F(ConfigureImport, GaudisSettingsBecomeOurs) {
  write("gaudi", R"(accept-habana-visible-devices-envvar-when-unprivileged = false
mount_accelerators = false
[habana-container-cli]
mount_uverbs = false
[network-layer-routes]
path = "/site/net.json"
[habana-container-runtime]
visible_devices_all_as_default = true
systemd_cgroup = true
)");
  Settings expected = default_settings(vendors());
  VendorSettings& gaudi = expected.vendors.at("gaudi");
  gaudi.own["uverbs"] = false;
  gaudi.own["network_file"] = std::string("/site/net.json");
  gaudi.unprivileged_variables = false;
  gaudi.device_nodes = false;
  gaudi.default_request = "all";
  EXPECT_THAT(configure().notes, ElementsAre(HasSubstr("gets every card"),
                                             HasSubstr("gaudi:9: habana-container-runtime.systemd")));
  EXPECT_EQ(settings(), expected);
}

TEST_F(ConfigureImport, ADriverRootWithoutNodesKeepsTheHosts) {
  write("driver/lib64/libcuda.so.1", "");
  write("nvidia", "[nvidia-container-cli]\nroot = " + toml_string(path("driver")));
  configure();
  EXPECT_EQ(settings().vendors.at("nvidia").driver_root, path("driver"));
  EXPECT_EQ(settings().vendors.at("nvidia").device_root, "/");
}

TEST_F(ConfigureImport, TheAdministratorsValuesWinWheneverTheyWereWritten) {
  const std::string own = "[gaudi]\ndevice_nodes = true\n";
  write("ours", own);
  write("gaudi", "mount_accelerators = false\nmount_uverbs = false\n");
  EXPECT_THAT(configure().notes, ElementsAre(HasSubstr("ours:2 is kept")));
  EXPECT_EQ(read("ours"), own);
  EXPECT_THAT(read("config.d/10-imported.toml"),
              HasSubstr("gaudi.uverbs = false  # from " + path("gaudi") + ":2\n"));
  EXPECT_TRUE(settings().vendors.at("gaudi").device_nodes);
  EXPECT_FALSE(settings().vendors.at("gaudi").flag("uverbs"));

  write("ours", own + "uverbs = true\n");
  EXPECT_TRUE(settings().vendors.at("gaudi").flag("uverbs"));
}

TEST_F(ConfigureImport, RefusesWhatItCannotHonourOrRead) {
  for (const auto& [text, message] :
       Files{{"[features]\nno-additional-gids-for-device-nodes = true",
              "nvidia:2: we cannot honour features.no-"},

             {"accept-nvidia-visible-devices-envvar-when-unprivileged = 'false'", "must be true or false"},
             {"swarm-resource = []", "must be a string"},
             {"root = /x", "nvidia:1 is not valid TOML"}}) {
    write("nvidia", text);
    expect_refusal({}, message);
  }
  write("nvidia", "");
  write("amd", R"({"enabled": true, "gpusStatus": {"0": {"accessibility": 1}}})");
  expect_refusal({}, "exclusive GPUs");
}

}  // namespace
}  // namespace accel::configure
