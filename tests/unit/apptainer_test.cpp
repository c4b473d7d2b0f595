#include <gmock/gmock.h>

#include "base/problem.hpp"
#include "ctk/commands/apptainer_command.hpp"

namespace accel {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

ctk::ApptainerCommand read_line(std::string_view line, const Strings& variables = {}) {
  return ctk::read_apptainer_command(split(line, " "), {variables});
}

TEST(ApptainerCommand, KnowsWhetherDevIsTheContainersOwn) {
  for (const char* line : {"apptainer exec -c i", "time /opt/bin/singularity -q run -eC i",
                           "apptainer exec -B /a --env A=b --contain=true i", "apptainer exec -cB/a i",
                           "apptainer instance start --compat i name", "singularity exec --oci i",
                           "singularity run --data d.sif:/d --platform linux/arm64 --compat i"}) {
    EXPECT_TRUE(read_line(line).run.has_own_dev) << line;
  }
  for (const char* line : {"apptainer exec i sh -c x", "apptainer -c file exec i", "apptainer exec -B/c i",
                           "apptainer exec --pwd -c i", "apptainer exec --contain=false i", "sh -c script",
                           "apptainer exec --bind", "apptainer exec - -- -c", "apptainer exec -c -B /dev i",
                           "singularity exec --oci --no-oci i"}) {
    EXPECT_FALSE(read_line(line).run.has_own_dev) << line;
  }
  EXPECT_TRUE(read_line("./job", {"SINGULARITY_CONTAIN=1"}).run.has_own_dev);
  EXPECT_FALSE(read_line("apptainer exec --contain=0 i", {"APPTAINER_CONTAIN=1"}).run.has_own_dev);
}

TEST(ApptainerCommand, DropsOnlyTheEnginesOwnGpuFlags) {
  EXPECT_EQ(join(read_line("apptainer exec --nv -B /a --rocm --intel-hpu --nvccli i train --nv").words, " "),
            "apptainer exec -B /a i train --nv");
}

TEST(ApptainerCommand, KeepsTheChoiceThatIntelHpuWouldHaveMade) {
  EXPECT_THAT(
      read_line("apptainer exec --intel-hpu --env HABANA_VISIBLE_DEVICES=0,2,A=b,c i").flags_requests.entries,
      ElementsAre("HABANA_VISIBLE_DEVICES=0,2"));
  EXPECT_THAT(read_line("./job", {"APPTAINER_INTEL_HPU=1", "APPTAINERENV_HABANA_VISIBLE_DEVICES=1"})
                  .flags_requests.entries,
              ElementsAre("HABANA_VISIBLE_DEVICES=1"));
  EXPECT_THAT(read_line("apptainer exec --env HABANA_VISIBLE_DEVICES=0 i").flags_requests.entries,
              ElementsAre());
}

TEST(ApptainerCommand, GivesTheHostsShmOnlyToRanksThatWouldLoseItUnasked) {
  for (const char* ranks :
       {"SLURM_STEP_TASKS_PER_NODE=1,4(x2)", "OMPI_COMM_WORLD_LOCAL_SIZE=2", "MPI_LOCALNRANKS=2"})
    EXPECT_TRUE(read_line("apptainer exec -c i", {ranks}).run.needs_hosts_shm) << ranks;
  EXPECT_FALSE(read_line("apptainer exec -c i", {"SLURM_STEP_TASKS_PER_NODE=1(x4)"}).run.needs_hosts_shm);
  for (const char* line : {"apptainer exec i", "apptainer exec -C i", "apptainer exec -ci i",
                           "apptainer exec -c --sharens i", "apptainer exec -c -B /a:/dev/shm i"})
    EXPECT_FALSE(read_line(line, {"MPI_LOCALNRANKS=2"}).run.needs_hosts_shm) << line;
}

TEST(ApptainerVariables, EscapeWhatTheEngineWouldEvaluate) {
  const Plan plan{.process{.variables{{"A", "$(x) `y` \"z\""}}}};
  EXPECT_EQ(apptainer_variables(plan, {}, {}).value("SINGULARITYENV_A"), "\\$(x) \\`y\\` \"z\"");
  EXPECT_EQ(apptainer_variables(plan, {}, {.evaluates = false}).value("APPTAINERENV_A"), "$(x) `y` \"z\"");
}

TEST(ApptainerVariables, RefuseAPathThatWouldBecomeTwo) {
  EXPECT_THROW(apptainer_variables({.mounts{{"/a,/b", "/c"}}}, {}, {}), Error);
}

TEST(ApptainerVariables, NameALibraryThatSingularityCannotBeGiven) {
  const Plan plan{.steps{.drivers{{.files{{.source = "/absent/libx.so.1.2", .names{"libx.so.1"}}}}}}};
  EXPECT_THAT(texts_of(lost_in_apptainer(plan, {})), ElementsAre(HasSubstr("gets no libx.so.1")));
  EXPECT_THAT(apptainer_variables(plan, {}, {}).entries,
              testing::Each(testing::HasSubstr("ACCEL_WARNINGS=")));
  EXPECT_THAT(texts_of(lost_in_apptainer(plan, {.renames_libraries = true})), ElementsAre());
  EXPECT_EQ(apptainer_variables(plan, {}, {.renames_libraries = true}).value("APPTAINER_BIND"),
            "/absent/libx.so.1.2:/.singularity.d/libs/libx.so.1:ro");
}

}  // namespace
}  // namespace accel
