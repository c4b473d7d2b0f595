#include "configure/edit/lines.hpp"
#include "configure_fixture.hpp"

namespace accel::configure {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kVersion2 = R"(# A comment
version = 2
[plugins."io.containerd.grpc.v1.cri".containerd]
  default_runtime_name = "runc"  # ours
  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
    runtime_type = "io.containerd.runc.v2"
    runtime_path = ""
    pod_annotations = [
      "a/*",  # [not.a.table]
    ]
    [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
      SystemdCgroup = true
)";

constexpr const char* kNvidia = R"([plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
  runtime_type = "io.containerd.runc.v2"
  container_annotations = ["cdi.k8s.io/*"]
  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia.options]
    BinaryName = "/usr/bin/nvidia-container-runtime"
)";

std::string as_version_3(const std::string& text) {
  return replace_all(replace_all(text, "\"io.containerd.grpc.v1.cri\"", "'io.containerd.cri.v1.runtime'"),
                     "version = 2", "version = 3");
}

struct ConfigureContainerd : ConfigureTest {
  ConfigureContainerd() : ConfigureTest(for_containerd, "config.toml") {}

  [[nodiscard]] Values cri(const std::string& name, int version = 2) const {
    const char* plugin = version == 2 ? "io.containerd.grpc.v1.cri" : "io.containerd.cri.v1.runtime";
    return below(values(name), {"plugins", plugin, "containerd"});
  }

  static void expect_ours_with_runcs_options(const Values& table, const std::string& name) {
    const Values entry = below(table, {"runtimes", name});
    EXPECT_EQ(string_at(entry, {"options", "BinaryName"}),
              name == "accel" ? kProgram : "/usr/bin/accel-" + name + "-container-runtime");
    EXPECT_EQ(string_at(entry, {"runtime_type"}), "io.containerd.runc.v2");
    EXPECT_EQ(string_at(entry, {"pod_annotations"}), "a/*");
    EXPECT_EQ(entry.at({"options", "SystemdCgroup"}).literal, "true");
    EXPECT_FALSE(entry.contains({"runtime_path"}));
  }
};

TEST_F(ConfigureContainerd, AppendsFourRuntimesWithRuncsOptions) {
  for (const int version : {2, 3}) {
    const std::string text = version == 2 ? kVersion2 : as_version_3(kVersion2);
    write("config.toml", text);
    configure();
    EXPECT_THAT(read("config.toml"), StartsWith(text));
    EXPECT_EQ(read("config.toml.accel-backup"), text);
    for (const char* name : kRuntimeNames) expect_ours_with_runcs_options(cri("config.toml", version), name);
    configure({.set_as_default = true});
    EXPECT_EQ(string_at(cri("config.toml", version), {"default_runtime_name"}), "accel");
  }
}

TEST_F(ConfigureContainerd, RoundTripsHoweverTheFileIsSaved) {
  const Options options{.set_as_default = true, .replace = true};
  expect_round_trip(options);
  const std::string both = std::string(kVersion2) + kNvidia;
  for (const std::string& text :
       Strings{"", "version = 2", "version = 2\n", both, as_version_3(both), replace_all(both, "\n", "\r\n"),
               "\xEF\xBB\xBF" + both, "version = 2\r\n" + std::string(kNvidia),
               "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\ncontainerd.snapshotter = 'zfs'\n",
               "version = 2\nroot = '''\n[plugins]\n'''\n"}) {
    SCOPED_TRACE(text);
    write("config.toml", text);
    expect_round_trip(options);
  }
}

TEST_F(ConfigureContainerd, NamesRuncWhereItWasOnlyBuiltIn) {
  configure();
  EXPECT_EQ(string_at(cri("config.toml"), {"runtimes", "runc", "runtime_type"}), "io.containerd.runc.v2");
}

TEST_F(ConfigureContainerd, AReplacedRuntimeKeepsItsOtherSettings) {
  write("config.toml", std::string(kVersion2) + kNvidia);
  expect_refusal({}, "held by /usr/bin/nvidia-container-runtime; add --replace");
  configure({.replace = true});
  expect_ours_with_runcs_options(cri("config.toml"), "nvidia");
  EXPECT_EQ(string_at(cri("config.toml"), {"runtimes", "nvidia", "container_annotations"}), "cdi.k8s.io/*");
}

TEST_F(ConfigureContainerd, Version2EditsTheImportThatWouldHideTheMainFile) {
  const std::string main =
      fmt::format("imports = ['{}/*.toml', 'config.toml']\n{}", path("conf.d"), kVersion2);
  write("config.toml", main);
  write("conf.d/99-nvidia.toml", kNvidia);
  write("conf.d/other.toml", "[debug]\nlevel = 'info'\n");
  expect_refusal({}, "99-nvidia.toml:");
  expect_round_trip({.set_as_default = true, .replace = true});
  configure({.replace = true});
  EXPECT_EQ(read("config.toml"), main);
  expect_ours_with_runcs_options(cri("conf.d/99-nvidia.toml"), "habana");
}

TEST_F(ConfigureContainerd, Version3GetsADropInWhereItImportsThem) {
  const std::string main = "imports = ['conf.d/*.toml']\n" + as_version_3(kVersion2);
  write("config.toml", main);
  expect_round_trip({.set_as_default = true});
  configure();
  EXPECT_EQ(read("config.toml"), main);
  EXPECT_THAT(read("conf.d/zz-accel.toml"), StartsWith("version = 3\n"));
  expect_ours_with_runcs_options(cri("conf.d/zz-accel.toml", 3), "amd");
}

TEST_F(ConfigureContainerd, RemovalKeepsLaterEdits) {
  write("config.toml", kVersion2);
  configure({.set_as_default = true});
  write("config.toml", read("config.toml") + "[debug]\nlevel = 'info'\n");
  configure({.remove = true});
  EXPECT_EQ(read("config.toml"), std::string(kVersion2) + "[debug]\nlevel = 'info'\n");
}

TEST_F(ConfigureContainerd, RemovalWorksAfterAnotherToolDroppedTheComments) {
  write("config.toml", kVersion2);
  configure({.set_as_default = true});
  Strings lines = lines_of(read("config.toml"));
  std::erase_if(lines, [](const std::string& line) { return line.starts_with('#'); });
  write("config.toml", join(lines, ""));
  configure({.remove = true});
  EXPECT_THAT(read("config.toml"), Not(HasSubstr("accel")));
  EXPECT_EQ(cri("config.toml").at({"runtimes", "runc", "options", "SystemdCgroup"}).literal, "true");
}

TEST_F(ConfigureContainerd, RefusesWhatItCannotEdit) {
  for (const auto& [text, message] :
       Files{{"version = 2\n[plugins\n", "config.toml:2 is not valid TOML"},
             {"version = 2\nimports = ['conf.d/*.toml']\n", "write it as an absolute path"},
             {"[plugins.cri]\n", "does not say version = 2"},
             {"disabled_plugins = ['cri']\n", "turns off CRI"},
             {"version = 2\n# BEGIN accel-ctk\nroot = '/x'\n", "not in pairs"},
             {"version = 2\n[plugins.'io.containerd.grpc.v1.cri']\ncontainerd = {snapshotter = 'zfs'}\n",
              "inline"}}) {
    write("config.toml", text);
    expect_refusal({}, message);
  }
}

TEST_F(ConfigureContainerd, AVendorsDefaultLendsItsSettingsToEveryName) {
  write("config.toml",
        fmt::format("version = 2\n[plugins.'io.containerd.grpc.v1.cri'.containerd]\ndefault_runtime_name = "
                    "'nvidia'\n{}SystemdCgroup = true\n",
                    kNvidia));
  EXPECT_EQ(configure({.replace = true}).low_level_runtime, "");
  for (const char* name : kRuntimeNames) {
    EXPECT_EQ(cri("config.toml").at({"runtimes", name, "options", "SystemdCgroup"}).literal, "true") << name;
  }
}

TEST_F(ConfigureContainerd, SettingsThatAnImportHidesAreNotCopied) {
  write("config.toml", fmt::format("imports = ['{}']\n{}", path("site.toml"), kVersion2));
  write("site.toml", "[plugins.'io.containerd.grpc.v1.cri'.registry]\nconfig_path = '/x'\n");
  configure({.imports_replace_sections = true});
  EXPECT_THAT(read("site.toml"),
              testing::AllOf(HasSubstr("runtimes.accel"), Not(HasSubstr("SystemdCgroup"))));
}

TEST_F(ConfigureContainerd, NoBackupMatchesAnImportAndABlankImportStays) {
  write("config.toml", fmt::format("version = 2\nimports = ['{}/*']\n", path("parts")));
  write("parts/cri.toml", kVersion2);
  write("parts/empty.toml", "\n");
  expect_round_trip({});
  configure();
  EXPECT_EQ(list_directory(path("parts")), (Strings{"cri.toml", "empty.toml"}));
  write("parts/cri.toml.accel-backup", kVersion2);
  EXPECT_EQ(configure().obsolete, Strings{path("parts/cri.toml.accel-backup")});
}

TEST_F(ConfigureContainerd, ALaterTableChangesNothingAndALaterKeyNeverMoves) {
  write("config.toml", kVersion2);
  configure();
  const std::string configured = read("config.toml");
  write("config.toml", configured + "[debug]\nlevel = 'info'\n");
  const Files before = files();
  configure();
  EXPECT_EQ(files(), before);

  write("config.toml", configured + "NoPivotRoot = true\n");
  expect_refusal({}, "NoPivotRoot comes after the lines that accel-ctk wrote");
  configure({.remove = true});
  EXPECT_THAT(read("config.toml"), HasSubstr("\n# NoPivotRoot = true\n"));
}

TEST(TomlStatements, EndWhereStringsAndArraysEnd) {
  const Strings statements{"a = \"[\\\"#\"  # ['\n", "[\"b]\".c]\n", "d = [ # ]\n  '\\', [1],\n]\n", "\n",
                           "e = '''\n[x]\n''''\n",   "f = \"\"\n"};
  Strings found;
  for (const Statement& statement : statements_of(join(statements, ""))) found.push_back(statement.lines);
  EXPECT_EQ(found, statements);
  EXPECT_EQ(statements_of(join(statements, "")).back().key, (Key{"b]", "c", "f"}));
}

constexpr const char* kK3s = "# File generated by k3s. DO NOT EDIT. Use config.toml.tmpl instead.\n";

TEST_F(ConfigureContainerd, K3sGetsADropInWhereItImportsThem) {
  const std::string main = fmt::format("{}imports = ['{}/*.toml']\n{}", kK3s, path("config-v3.toml.d"),
                                       as_version_3(std::string(kVersion2) + kNvidia));
  write("config.toml", main);
  expect_round_trip({.set_as_default = true, .replace = true});
  EXPECT_EQ(configure({.replace = true}).restart, (Strings{"try-restart", "k3s*.service"}));
  EXPECT_EQ(read("config.toml"), main);
  expect_ours_with_runcs_options(cri("config-v3.toml.d/zz-accel.toml", 3), "nvidia");
}

TEST_F(ConfigureContainerd, OlderK3sGetsATemplateThatRepeatsNoTable) {
  const std::string generated = std::string(kK3s) + kVersion2 + kNvidia;
  write("config.toml", generated);
  expect_refusal({.set_as_default = true}, "imports no drop-ins");
  expect_round_trip({});
  configure();
  const std::string written = read("config.toml.tmpl");
  write("config.toml", replace_all(written, "{{ template \"base\" . }}", generated));
  expect_ours_with_runcs_options(cri("config.toml"), "habana");
  configure();
  EXPECT_EQ(read("config.toml.tmpl"), written);
  configure({.remove = true});
  EXPECT_FALSE(exists(path("config.toml.tmpl")));
}

}  // namespace
}  // namespace accel::configure
