#include <gmock/gmock.h>

#include "app/vendors.hpp"
#include "host/settings/file.hpp"
#include "host/settings/keys.hpp"
#include "sys/file.hpp"

namespace accel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

SettingsFile settings_from(const std::string& text) { return parse_settings(text, "config.toml", vendors()); }

TEST(Settings, TheCommentedCopyShowsEveryKeyWithItsDefault) {
  std::string uncommented;
  std::size_t keys = 0;
  for (const std::string& line : split(read_file(ACCEL_SOURCE_DIR "/runtime-config/config.toml"), "\n")) {
    const bool is_key = line.size() > 1 && line[0] == '#' && line[1] != ' ';
    uncommented += line.substr(is_key ? 1 : 0) + "\n";
    keys += is_key ? 1 : 0;
  }
  SettingsFile file = settings_from(uncommented);
  EXPECT_THAT(file.errors, IsEmpty());
  EXPECT_THAT(file.unknown_keys, IsEmpty());
  EXPECT_TRUE(file.settings == default_settings(vendors()));
  EXPECT_EQ(keys, setting_keys(file.settings, vendors()).size());
}

TEST(Settings, TakesFilesAsPeopleSaveThem) {
  const SettingsFile file = settings_from(
      "\xef\xbb\xbf[shm]\r\nsize = '8Gi'\r\nmaximum = 1073741824\r\n[gaudi]\r\n"
      "capabilities = ['sys_nice', 'Cap_Ipc_Lock']\r\ndriver_root = '/run/driver/'\r\n"
      "[kubernetes]\r\npolicy = 'Warn'");
  EXPECT_THAT(file.errors, IsEmpty());
  EXPECT_EQ(file.settings.shm_size, Size{std::uint64_t{8} << 30U});
  EXPECT_EQ(file.settings.shm_maximum, Size{1073741824});
  EXPECT_THAT(file.settings.vendors.at("gaudi").capabilities, ElementsAre("CAP_SYS_NICE", "CAP_IPC_LOCK"));
  EXPECT_EQ(file.settings.vendors.at("gaudi").driver_root, "/run/driver");
  EXPECT_EQ(file.settings.kubernetes_policy, "warn");
}

TEST(Settings, AMisspeltKeyNamesTheNearest) {
  for (const auto& [text, nearest] : std::vector<std::pair<std::string, std::string>>{
           {"[shm]\nmaximun = '1g'", "shm.maximum"},
           {"[nvida]\nenabled = false", "nvidia.enabled"},
           {"[amd]\ndriver-root = '/'", "amd.driver_root"},
           {"[shm]\nruntimes = []", "runtimes"},
           {"\nkubelet_directory = 'warn'", "kubernetes.kubelet_directory"}}) {
    EXPECT_THAT(texts_of(settings_from(text).unknown_keys),
                ElementsAre(testing::AllOf(HasSubstr("config.toml:2"), HasSubstr("mean " + nearest + "?"))));
  }
}

TEST(Settings, AWrongValueNamesItsLineAndWhatIsAllowed) {
  for (const auto& [text, allowed] : std::vector<std::pair<std::string, std::string>>{
           {"[shm]\ngrow = 'yes'", "shm.grow must be true or false"},
           {"[shm]\nsize = 'big'", "such as 8g"},
           {"[shm]\nsize = -1", "such as 8g"},
           {"[kubernetes]\npolicy = 'strict'", R"("auto", "allocations", "warn")"},
           {"[gaudi]\ncapabilities = ['CAP_NICE']", "a Linux capability"},
           {"[gaudi]\ncapabilities = 'CAP_SYS_NICE'", "a list in []"},
           {"[amd]\ndriver_root = 'opt'", "an absolute path"},
           {"\nruntimes = []", "at least one"},
           {"[shm]\nsize = 8g", "with quotes around"}}) {
    EXPECT_THAT(texts_of(settings_from(text).errors),
                ElementsAre(testing::AllOf(HasSubstr("config.toml:2"), HasSubstr(allowed))));
  }
}

TEST(Settings, TheRuntimeSurvivesAWrongValueElsewhere) {
  const SettingsFile file = settings_from("runtimes = ['crun']\n[shm]\ngrow = 1");
  EXPECT_EQ(file.errors.size(), 1);
  EXPECT_THAT(file.settings.runtimes, ElementsAre("crun"));
}

}  // namespace
}  // namespace accel
