#include "oci/runtime_call.hpp"

#include <gtest/gtest.h>

namespace accel {
namespace {

using Action = RuntimeCall::Action;

RuntimeCall parse_call(const std::string& line) { return parse_runtime_call(split(line, " ")); }

TEST(RuntimeCall, FindsTheBundleInEverySpelling) {
  for (const char* line :
       {"create --bundle /b id", "create --bundle=/b id", "create -bundle /b id", "run -b /b id",
        "run -b=/b id", "run -b/b id", "restore --image-path x --b /b id", "create id --bundle /b",
        "--root create --debug --log=l create --pid-file -b -b /b --no-pivot id", "run -d -b /b -- id",
        "create --root /x -b /b id", "create -b /other --bundle /b id", "create --bundle /other -b /b id"}) {
    const RuntimeCall call = parse_call(line);
    EXPECT_EQ(call.action, Action::start) << line;
    EXPECT_EQ(call.bundle, "/b") << line;
    EXPECT_EQ(call.container_id, "id") << line;
  }
  EXPECT_EQ(parse_call("run -bname id").bundle, "name");
  EXPECT_EQ(parse_call("--log=file:/l run id").log_file, "/l");
  EXPECT_EQ(parse_call("--log=journald:x run id").log_file, "");
  EXPECT_EQ(parse_call("create create").bundle, ".");
  EXPECT_EQ(parse_call("create create").container_id, "create");
}

TEST(RuntimeCall, LeavesEverythingElseToTheRuntime) {
  for (const char* line :
       {"", "--version", "features", "start create", "--root create state x", "exec id create --process p",
        "create --help", "create -h id", "--help create id", "create", "create id --bundle", "create one two",
        "update --memory 1g id", "kill run 9"}) {
    EXPECT_EQ(parse_call(line).action, Action::pass_through) << line;
  }
}

TEST(RuntimeCall, AFlagThatWeDoNotKnowNeverHidesAStart) {
  for (const char* line : {"--new v create -b /b id", "--new create -b /b id", "--new list create -b /b id",
                           "--a --b=1 --c v --d w run --bund /b id", "create --new v -b /b id",
                           "create -b /b --new v id", "create -b /b id --new v", "create -b /b --new id"}) {
    const RuntimeCall call = parse_call(line);
    EXPECT_EQ(call.action, Action::start) << line;
    EXPECT_EQ(call.bundle + " " + call.container_id, "/b id") << line;
  }
  EXPECT_EQ(parse_call("--network none run id").action, Action::start);
  EXPECT_EQ(parse_call("exec --new v --process p id").process_file, "p");
}

TEST(RuntimeCall, AFlagThatWeDoNotKnowNeverTurnsAnotherVerbIntoAStart) {
  for (const char* line : {"--new kill run 9", "--new state create", "--new delete --force run",
                           "--new v kill --all create 9"}) {
    EXPECT_NE(parse_call(line).action, Action::start) << line;
  }
  const RuntimeCall call = parse_call("--new v --root /r delete --force create");
  EXPECT_EQ(call.action, Action::remove);
  EXPECT_EQ(call.state_root + " " + call.container_id, "/r create");
}

TEST(RuntimeCall, ReadsWhatContainerdSends) {
  const RuntimeCall exec =
      parse_call("--root r --log b/log.json --log-format json exec --process p --detach --pid-file f id");
  EXPECT_EQ(exec.action, Action::exec);
  EXPECT_EQ(exec.process_file, "p");
  EXPECT_EQ(exec.log_file, "b/log.json");
  EXPECT_EQ(join(exec.global_arguments, " "), "--root r --log b/log.json --log-format json");
  const RuntimeCall update = parse_call("update --resources - id");
  EXPECT_EQ(update.action, Action::update);
  EXPECT_EQ(update.resources_file, "-");
}

}  // namespace
}  // namespace accel
