#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "base/problem.hpp"
#include "configure/edit/toml_text.hpp"
#include "configure/engines/engine.hpp"
#include "sys/file.hpp"
#include "sys/replace.hpp"

namespace accel::configure {

inline constexpr const char* kProgram = "/usr/bin/accel-container-runtime";

// A directory of configuration files, and one engine to run on them.
class ConfigureTest : public testing::Test {
 protected:
  using Engine = Proposal (*)(const Options&, const std::string&);
  using Files = std::map<std::string, std::string>;

  ConfigureTest(Engine engine, std::string main) : engine_(engine), main_(std::move(main)) {}
  void SetUp() override { ASSERT_NE(::mkdtemp(directory_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(directory_); }

  [[nodiscard]] std::string path(const std::string& name) const { return directory_ + '/' + name; }
  [[nodiscard]] std::string read(const std::string& name) const { return read_file(path(name)); }
  [[nodiscard]] Values values(const std::string& name) const { return parse_toml(read(name), name); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(parent_path(path(name)));
    replace_file(path(name), text);
  }

  [[nodiscard]] Files files() const {
    Files found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(directory_)) {
      if (entry.is_regular_file()) found[entry.path()] = read_file(entry.path());
    }
    return found;
  }

  Proposal configure(Options options = {}, const std::string& program = kProgram) {
    options.config_file = path(main_);
    Proposal proposal = engine_(options, program);
    for (const Change& change : proposal.changes) commit(change);
    return proposal;
  }

  // A second run, with or without the options, changes nothing, and removal restores every byte.
  void expect_round_trip(const Options& options) {
    const Files before = files();
    configure(options);
    const Files configured = files();
    EXPECT_NE(configured, before);
    configure(options);
    EXPECT_EQ(files(), configured);
    configure();
    EXPECT_EQ(files(), configured);
    for (int run = 0; run < 2; ++run) {
      configure({.remove = true});
      EXPECT_EQ(files(), before);
    }
  }

  void expect_refusal(const Options& options, const std::string& message) {
    const Files before = files();
    EXPECT_THAT([&] { configure(options); }, testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
    EXPECT_EQ(files(), before);
  }

 private:
  Engine engine_;
  std::string main_;
  std::string directory_ = testing::TempDir() + "accel configure XXXXXX";
};

}  // namespace accel::configure
