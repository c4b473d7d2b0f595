// Seeded random cases for promises that must hold for any request.
#include <random>
#include <set>

#include "deliver/apptainer_writer.hpp"
#include "deliver/cdi_writer.hpp"
#include "deliver/spec_writer.hpp"
#include "fake_host.hpp"
#include "sys/file.hpp"
#include "targets.hpp"

namespace accel {
namespace {

using Paths = std::set<std::string>;

struct RandomRequest {
  std::string text;
  Paths nodes{"/dev/control"};
  Strings indices;
};

// Names some cards, each in one of the spellings, and says which nodes that must mean.
RandomRequest random_request(std::mt19937_64& random, const Inventory& inventory) {
  RandomRequest request;
  const std::size_t count = inventory.devices.size();
  for (std::uint64_t items = 1 + random() % 4; items > 0; --items) {
    const std::size_t first = random() % count;
    const std::size_t spelling = random() % 4;
    const std::size_t last = spelling == 0 ? first + random() % (count - first) : first;
    const Device& device = inventory.devices[first];
    request.text += Strings{fmt::format("{}-{}", first, last), device.index, lower(device.ids[0]),
                            device.pci_address}[spelling];
    request.text += Strings{",", ", ", " ", ",,"}[random() % 4];
    for (std::size_t n = first; n <= last; ++n) {
      request.nodes.insert("/dev/card" + std::to_string(n));
      request.indices.push_back(std::to_string(n));
    }
  }
  return request;
}

Paths paths_in(const Json& nodes) {
  Paths paths;
  for (const Json& node : nodes) paths.insert(text_at(node, "path"));
  return paths;
}

Paths through_spec(const Plan& plan) {
  Spec spec(Json::object());
  apply_to_spec(plan, spec);
  EXPECT_EQ(spec["linux/resources/devices"].size(), spec["linux/devices"].size());
  return paths_in(spec["linux/devices"]);
}

Paths through_apptainer(const Plan& plan) {
  Paths paths;
  for (const std::string& bind :
       split(apptainer_variables(plan, {}, {.has_own_dev = true}).value("APPTAINER_BIND"), ",")) {
    paths.insert(split(bind, ":").front());
  }
  return paths;
}

Paths through_cdi(const Inventory& inventory, const Strings& indices) {
  const fake::Scene scene{.vendor = "amd", .route = kCdiFileRoute, .inventory = inventory};
  const Json file =
      parse_json(cdi_text(vendor_named("amd"), scene.plan(), "/hook", "--cdi=amd"), "the CDI file");
  Paths paths = paths_in(at(file, "containerEdits/deviceNodes"));
  for (const Json& device : file["devices"]) {
    if (contains(indices, text_at(device, "name")))
      paths.merge(paths_in(at(device, "containerEdits/deviceNodes")));
  }
  return paths;
}

// The live output needs a container: the crowd in tests/e2e/faults.bats holds it to the same.
TEST(Properties, EveryOutputGrantsExactlyWhatWasNamed) {
  std::mt19937_64 random(2);  // NOLINT(cert-msc*): the same cases on every run
  for (int round = 0; round < 200; ++round) {
    const fake::Scene scene{.vendor = "amd",
                            .inventory = fake::inventory(static_cast<std::uint32_t>(1 + random() % 24))};
    const RandomRequest request = random_request(random, scene.inventory);
    const Plan plan = scene.plan({"AMD_VISIBLE_DEVICES=" + request.text});
    EXPECT_EQ(through_spec(plan), request.nodes) << request.text;
    EXPECT_EQ(through_apptainer(plan), request.nodes) << request.text;
    EXPECT_EQ(through_cdi(scene.inventory, request.indices), request.nodes) << request.text;
  }
}

TEST(Properties, NoRequestWidensAnAllocation) {
  std::mt19937_64 random(3);  // NOLINT(cert-msc*): the same cases on every run
  for (int round = 0; round < 200; ++round) {
    fake::Scene scene{.allocation = Allocation{.enforcement = Allocation::Enforcement::enforce}};
    const RandomRequest allocated = random_request(random, scene.inventory);
    scene.allocation->node_paths.assign(allocated.nodes.begin(), allocated.nodes.end());
    const std::string variable = Strings{"DEVICES", "MODULES", "PCI_BUS_IDS"}[random() % 3];
    const std::string text = random() % 4 == 0 ? "all" : random_request(random, scene.inventory).text;
    EXPECT_EQ(through_spec(scene.plan({"HABANA_VISIBLE_" + variable + "=" + text})), allocated.nodes) << text;
  }
}

TEST(Fuzzing, EverySeedAndPastFindingKeepsItsTargetsPromises) {
  for (const auto& [name, target] : fuzz::targets()) {
    const std::string directory = ACCEL_SOURCE_DIR "/tests/fuzz/seeds/" + name + "/";
    const Strings seeds = list_directory(directory);
    EXPECT_FALSE(seeds.empty()) << name;
    for (const std::string& seed : seeds) target(read_file(directory + seed));
  }
}

}  // namespace
}  // namespace accel
