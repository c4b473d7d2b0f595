// Docker, CRI-O, Podman and Apptainer, and what all engines share.
#include "configure/configure.hpp"

#include "configure/edit/diff.hpp"
#include "configure/edit/lines.hpp"
#include "configure_fixture.hpp"
#include "oci/json.hpp"

namespace accel::configure {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

struct ConfigureDocker : ConfigureTest {
  ConfigureDocker() : ConfigureTest(for_docker, "daemon.json") {}
  [[nodiscard]] Json json() const { return Json::parse(read("daemon.json")); }
};

constexpr const char* kWithNvidia = R"({
    "default-runtime": "nvidia",
    "runtimes": {
        "nvidia": {
            "args": [],
            "path": "nvidia-container-runtime"
        }
    }
}
)";

TEST_F(ConfigureDocker, KeepsEveryValueAndTheOrderOfTheKeys) {
  write("daemon.json",
        "{\n\t\"mtu\": 1500,\n\t\"dns\": [\"a\",  \"}\\\"\"], \"big\": 18446744073709551615\n}\n");
  configure({.set_as_default = true});
  EXPECT_EQ(
      nlohmann::ordered_json::parse(read("daemon.json")).dump(),
      R"({"mtu":1500,"dns":["a","}\""],"big":18446744073709551615,"default-runtime":"accel","runtimes":{)"
      R"("accel":{"path":"/usr/bin/accel-container-runtime"},)"
      R"("habana":{"path":"/usr/bin/accel-habana-container-runtime"},)"
      R"("nvidia":{"path":"/usr/bin/accel-nvidia-container-runtime"},)"
      R"("amd":{"path":"/usr/bin/accel-amd-container-runtime"}}})");
}

TEST_F(ConfigureDocker, RoundTripsHoweverTheFileIsSaved) {
  const Options options{.set_as_default = true, .replace = true};
  expect_round_trip(options);
  for (const std::string& text :
       Strings{"", "\n", "{}", "{}\n", "{ }\n", "{\n}\n", R"({"debug":true})", R"({"runtimes": {}})",
               R"({"runtimes": null})", R"({"default-runtime": "runc"})", kWithNvidia,
               replace_all(kWithNvidia, "\n", "\r\n"), std::string("\xEF\xBB\xBF") + kWithNvidia}) {
    SCOPED_TRACE(text);
    write("daemon.json", text);
    expect_round_trip(options);
  }
}

TEST_F(ConfigureDocker, TakesAVendorsNameOnlyWhenTold) {
  write("daemon.json", kWithNvidia);
  expect_refusal({}, "\"nvidia\" is held by nvidia-container-runtime; add --replace");
  EXPECT_EQ(configure({.replace = true}).replaced, Strings{"nvidia-container-runtime"});
  EXPECT_EQ(text_at(json(), "runtimes/nvidia/path"), "/usr/bin/accel-nvidia-container-runtime");
  EXPECT_EQ(text_at(json(), "default-runtime"), "nvidia");
  EXPECT_EQ(read("daemon.json.accel-backup"), kWithNvidia);
}

TEST_F(ConfigureDocker, RemovalKeepsLaterEdits) {
  write("daemon.json", kWithNvidia);
  configure({.replace = true});
  write("daemon.json", "{\"debug\": true," + read("daemon.json").substr(1));
  configure({.set_as_default = true}, "/opt/accel-container-runtime");
  EXPECT_EQ(text_at(json(), "runtimes/amd/path"), "/opt/accel-amd-container-runtime");
  configure({.remove = true});
  EXPECT_EQ(json(), Json::parse("{\"debug\": true," + std::string(kWithNvidia).substr(1)));
}

TEST_F(ConfigureDocker, RemovalLeavesNoDefaultWithoutItsRuntime) {
  configure();
  write("daemon.json", R"({"default-runtime": "habana", "debug": true,)" + read("daemon.json").substr(1));
  configure({.remove = true});
  EXPECT_EQ(read("daemon.json"), "{\n  \"debug\": true\n}\n");
}

TEST_F(ConfigureDocker, RefusesWhatItCannotRead) {
  for (const auto& [text, message] :
       Files{{"{\n\"debug\": true,\n}", "line 3"},
             {"// ours\n{}", "is not valid JSON"},
             {"[]", "is not a JSON object"},
             {"{\"a\": " + std::string(200000, '[') + std::string(200000, ']') + "}",
              "the limit is 128 levels"},
             {R"({"runtimes": []})", "\"runtimes\" must be an object"},
             {R"({"runtimes": {}, "runtimes": {}})", "twice"},
             {std::string("\xFF\xFE{\0}\0", 6), "is not valid JSON"}}) {
    write("daemon.json", text);
    expect_refusal({}, message);
  }
}

TEST_F(ConfigureDocker, APathStaysText) {
  const std::string odd = "/opt/a \"b\"\\\n/accel-container-runtime";
  configure({}, odd);
  EXPECT_EQ(text_at(json(), "runtimes/accel/path"), odd);
}

TEST_F(ConfigureDocker, KeepsALinkAndAPrivateMode) {
  write("real.json", "{\"debug\": true}\n");
  std::filesystem::permissions(path("real.json"), std::filesystem::perms{0600});
  std::filesystem::create_symlink("real.json", path("daemon.json"));
  configure();
  EXPECT_EQ(link_target(path("daemon.json")), "real.json");
  for (const char* name : {"real.json", "daemon.json.accel-backup"}) {
    EXPECT_EQ(std::filesystem::status(path(name)).permissions(), std::filesystem::perms{0600}) << name;
  }
}

TEST_F(ConfigureDocker, NeverDeletesAFileThatWasTyped) {
  write("daemon.json", R"({"runtimes": {"accel": {"path": "/bin/accel-container-runtime"}}})");
  configure({.remove = true});
  EXPECT_EQ(read("daemon.json"), "{}\n");
}

TEST_F(ConfigureDocker, WritesThroughALinkThatDangles) {
  std::filesystem::create_symlink("shared/real.json", path("daemon.json"));
  expect_round_trip({});
  EXPECT_EQ(link_target(path("daemon.json")), "shared/real.json");
}

TEST_F(ConfigureDocker, RestoresNoDefaultWhoseRuntimeIsGone) {
  write("daemon.json", R"({"default-runtime": "crun", "runtimes": {"crun": {"path": "/opt/crun"}}})");
  EXPECT_EQ(configure({.set_as_default = true}).low_level_runtime, "/opt/crun");
  EXPECT_EQ(configure().low_level_runtime, "/opt/crun");
  Json edited = json();
  edited["runtimes"].erase("crun");
  write("daemon.json", edited.dump());
  configure({.remove = true});
  EXPECT_FALSE(json().contains("default-runtime"));
}

TEST_F(ConfigureDocker, NamesOurOwnReloadWhereAPlainOneWouldKeepAKey) {
  write("daemon.json", kWithNvidia);
  EXPECT_EQ(restart_command(configure({.set_as_default = true, .replace = true})), "systemctl reload docker");
  EXPECT_EQ(restart_command(configure({.remove = true})), "systemctl reload docker");

  write("daemon.json", "{}");
  configure();
  const Proposal removal = configure({.remove = true});
  EXPECT_THAT(restart_command(removal), StartsWith("accel-ctk configure docker --remove --restart"));
  EXPECT_EQ(removal.restart_warning, "");
}

TEST_F(ConfigureDocker, ANameStaysOnlyWhileAContainerUsesIt) {
  for (const std::string& text : Strings{"", "{}", "\xEF\xBB\xBF{\"debug\": true}\r\n"}) {
    if (!text.empty()) write("daemon.json", text);
    const Files before = files();
    configure({.set_as_default = true});
    EXPECT_EQ(configure({.remove = true, .names_in_use{"accel", "amd", "runc"}}).kept_names,
              (Strings{"accel", "amd"}));
    EXPECT_EQ(text_at(json(), "runtimes/amd/path"), "runc");
    EXPECT_FALSE(json().contains("default-runtime"));
    configure({.remove = true, .names_in_use{"amd"}});
    EXPECT_EQ(json()["runtimes"].size(), 1);
    configure({.remove = true});
    EXPECT_EQ(files(), before);
  }
}

TEST_F(ConfigureDocker, AKeptNameIsTakenBackWithoutReplace) {
  configure();
  configure({.remove = true, .names_in_use{"accel"}});
  configure();
  EXPECT_EQ(at(json(), "runtimes/accel"), (Json{{"path", kProgram}}));
}

TEST_F(ConfigureDocker, AContainerGoesBackToTheVendorsRuntimeIfThatIsInstalled) {
  const std::string vendors = path("nvidia-container-runtime");
  write("daemon.json", Json{{"runtimes", {{"nvidia-cdi", {{"path", vendors}}}}}}.dump());
  configure({.replace = true});
  const Options removal{.remove = true, .names_in_use{"nvidia-cdi"}};
  configure(removal);
  EXPECT_EQ(text_at(json(), "runtimes/nvidia-cdi/path"), "runc");
  write("nvidia-container-runtime", "");
  std::filesystem::permissions(vendors, std::filesystem::perms::owner_all);
  configure(removal);
  EXPECT_EQ(text_at(json(), "runtimes/nvidia-cdi/path"), vendors);
}

TEST_F(ConfigureDocker, AddsNoMisleadingNameButServesOneThatIsThere) {
  configure({.misleading_names{"nvidia"}});
  EXPECT_FALSE(json()["runtimes"].contains("nvidia"));
  configure({.remove = true});
  EXPECT_EQ(files(), Files{});
  write("daemon.json", kWithNvidia);
  configure({.replace = true, .misleading_names{"nvidia"}});
  EXPECT_EQ(text_at(json(), "runtimes/nvidia/path"), "/usr/bin/accel-nvidia-container-runtime");
}

TEST_F(ConfigureDocker, ASyntaxErrorQuotesNoSecret) {
  write("daemon.json", "{\"https-proxy\": \"http://me:made-up@proxy\n}");
  EXPECT_THAT([&] { configure(); }, testing::ThrowsMessage<Error>(testing::Not(HasSubstr("made-up"))));
}

TEST(ConfigureDiff, ShowsEachChangeWithItsPlace) {
  EXPECT_EQ(hunks("a\nb\nc\nd\ne\nf\ng\nh\n", "A\nb\nc\nd\ne\nf\ng\nh\ni\n", true),
            "@@ -1,1 +1,1 @@\n-a\n+A\n@@ -8,0 +9,1 @@\n+i\n");
  EXPECT_EQ(hunks("", "a", true), "@@ -0,0 +1,1 @@\n+a\n");
  EXPECT_EQ(hunks("a\n\nb\n", "a\nx\n\ny\n\nb\n", true), "@@ -1,0 +2,1 @@\n+x\n@@ -2,0 +4,2 @@\n+y\n+\n");
}

TEST(ConfigureDiff, HidesSecretsOnChangedLinesToo) {
  for (const std::string& text :
       Strings{R"({"path": "/shown", "proxies": {"https-proxy": "made-up\"made-up"}})",
               "path = '/shown'  # made-up\nenv = [\n  'A=made-up',\n  \"made-up\"]",
               "path = '/shown'\ntoken = '''\nmade-up\n'''",
               commented_out("path = '/shown'\nauth.password = \"\"\"\nmade-up\"\"\"")}) {
    EXPECT_THAT(hunks("", text, true),
                testing::AllOf(HasSubstr("/shown"), testing::Not(HasSubstr("made-up"))))
        << text;
  }
}

struct ConfigureCrio : ConfigureTest {
  ConfigureCrio() : ConfigureTest(for_crio, "crio.conf") {}
};

TEST_F(ConfigureCrio, WritesADropInWithTheOrdinaryRuntimesSettings) {
  write("crio.conf.d/10-crio.conf", R"([crio.runtime]
default_runtime = "crun"
[crio.runtime.runtimes.crun]
runtime_path = "/usr/libexec/crio/crun"
monitor_path = "/usr/libexec/crio/conmon"
platform_runtime_paths = {"wasi/wasm32" = "/usr/bin/crun-wasm"}
)");
  expect_round_trip({.set_as_default = true});
  EXPECT_EQ(configure({.set_as_default = true}).low_level_runtime, "/usr/libexec/crio/crun");
  const Values ours = below(values("crio.conf.d/zz-accel.conf"), {"crio", "runtime"});
  EXPECT_EQ(string_at(ours, {"default_runtime"}), "accel");
  for (const char* name : kRuntimeNames) {
    EXPECT_EQ(toml_tables({"t"}, below(ours, {"runtimes", name})),
              "[t]\n  monitor_path = \"/usr/libexec/crio/conmon\"\n"
              "  runtime_path = \"" +
                  program_for_name(name, kProgram) + "\"\n");
  }
}

TEST_F(ConfigureCrio, OverridesAVendorsDropInOnlyWhenTold) {
  write("crio.conf.d/99-nvidia.toml",
        "[crio.runtime.runtimes.nvidia]\nruntime_path = '/n'\nruntime_root = '/r'\n");
  expect_refusal({}, "99-nvidia.toml:2: the name \"nvidia\" is held by /n");
  expect_round_trip({.replace = true});
  configure({.replace = true});
  // The state of its running containers is there.
  EXPECT_EQ(string_at(values("crio.conf.d/zz-accel.conf"),
                      {"crio", "runtime", "runtimes", "nvidia", "runtime_root"}),
            "/r");
}

TEST_F(ConfigureCrio, RemovalLeavesNoBackupWhereCrioWouldReadIt) {
  const std::string by_hand =
      "[crio.runtime.runtimes.accel]\nruntime_path = '/bin/accel-container-runtime'\n";
  write("crio.conf.d/50-site.conf", "# Ours\n" + by_hand);
  configure({.remove = true});
  EXPECT_EQ(files(), (Files{{path("crio.conf.d/50-site.conf"), "# Ours\n"},
                            {path("crio.conf.d.50-site.conf.accel-backup"), "# Ours\n" + by_hand}}));
}

struct ConfigurePodman : ConfigureTest {
  ConfigurePodman() : ConfigureTest(for_podman, "containers.conf") {}
};

TEST_F(ConfigurePodman, WritesADropIn) {
  write("containers.conf", "[engine]\nruntime = 'crun'\n[engine.runtimes]\namd = [\n  '/usr/bin/amd',\n]\n");
  expect_refusal({}, "\"amd\" is held by /usr/bin/amd");
  expect_round_trip({.set_as_default = true, .replace = true});
  const std::string odd = "/opt/a \"b\"\\\n/accel-container-runtime";
  configure({.set_as_default = true, .replace = true}, odd);
  const Values ours = values("containers.conf.d/zz-accel.conf");
  EXPECT_EQ(string_at(ours, {"engine", "runtime"}), "accel");
  EXPECT_EQ(ours.at({"engine", "runtimes", "accel"}).strings, Strings{odd});
  EXPECT_EQ(ours.at({"engine", "runtimes", "amd"}).strings,
            Strings{parent_path(odd) + "/accel-amd-container-runtime"});
}

TEST_F(ConfigurePodman, OurNamesGetTheAbilitiesOfItsOwnRuntime) {
  write("containers.conf", "[engine]\nruntime = 'crun'\n[engine.runtimes_flags]\ncrun = ['debug']\n");
  expect_round_trip({.set_as_default = true});
  configure();
  const Values ours = below(values("containers.conf.d/zz-accel.conf"), {"engine"});
  EXPECT_THAT(ours.at({"runtime_supports_nocgroup"}).strings,
              testing::IsSupersetOf({"crun", "accel", "habana"}));
  EXPECT_EQ(string_at(ours, {"runtimes_flags", "amd"}), "debug");

  write("containers.conf", "[engine]\nruntime = 'runc'\n");
  configure();
  EXPECT_FALSE(values("containers.conf.d/zz-accel.conf").contains({"engine", "runtime_supports_nocgroup"}));
}

TEST_F(ConfigurePodman, TheHookGetsADirectoryOfItsOwnAfterThoseInForce) {
  write("containers.conf", "[engine]\nhooks_dir = ['/site']\n");
  const Files before = files();
  configure({.hook = true});
  configure();
  EXPECT_EQ(values("containers.conf.d/zz-accel-hook.conf").at({"engine", "hooks_dir"}).strings,
            (Strings{"/site", path("accel-hooks.d")}));
  EXPECT_THAT(read("accel-hooks.d/accel-container-hook.json"), HasSubstr("/usr/bin/accel-container-hook"));
  configure({.remove = true});
  EXPECT_EQ(files(), before);
  EXPECT_FALSE(exists(path("accel-hooks.d")));
}

TEST_F(ConfigurePodman, ANameStaysOnlyWhileAContainerUsesIt) {
  write("containers.conf", "[engine]\nruntime = 'runc'\n");
  const Files before = files();
  configure({.set_as_default = true});
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(configure({.remove = true, .names_in_use{"accel", "runc"}}).kept_names, Strings{"accel"});
  const Values kept = below(values("containers.conf.d/zz-accel.conf"), {"engine"});
  EXPECT_EQ(below(kept, {"runtimes"}).size(), 1);
  EXPECT_FALSE(is_our_runtime(string_at(kept, {"runtimes", "accel"})));
  EXPECT_FALSE(kept.contains({"runtime"}));
  configure();
  configure({.remove = true});
  EXPECT_EQ(files(), before);
}

TEST_F(ConfigurePodman, LeavesBlankFilesAlone) {
  write("containers.conf", "\n");
  write("containers.conf.d/site.conf", " \n");
  expect_round_trip({});
}

struct ConfigureApptainer : ConfigureTest {
  ConfigureApptainer() : ConfigureTest(for_apptainer, "apptainer.conf") {}
};

TEST_F(ConfigureApptainer, PutsOurDirectoryBeforeTheAdministratorsPath) {
  write("apptainer.conf", "# binary path = /no\nbinary path=/site:/bin\nuse nvidia-container-cli = no\n");
  expect_round_trip({});
  EXPECT_EQ(configure().hook_link, path("accel/nvidia-container-cli"));
  EXPECT_EQ(read("apptainer.conf"),
            "# binary path = /no\n" +
                commented_out("binary path=/site:/bin\nuse nvidia-container-cli = no\n") +
                fenced("use nvidia-container-cli = yes\nbinary path = " + path("accel") + ":/site:/bin\n"));
}

TEST_F(ConfigureApptainer, RefusesAMissingFileAndNvidiasPlace) {
  expect_refusal({}, "does not exist");
  write("apptainer.conf", "use nvidia-container-cli = yes\n");
  expect_refusal({}, "--replace");
  expect_round_trip({.replace = true});
}

}  // namespace
}  // namespace accel::configure
