#include "host/schedulers/slurm_node.hpp"

#include "sys/file.hpp"

namespace accel {
namespace {

using SlurmLines = std::vector<Environment>;

struct ListedGpu {
  std::string type;
  Strings files;
};

// One item of Gres= in slurm.conf, as in "gpu:h100:4".
struct DeclaredGpus {
  std::string type;
  std::size_t count = 0;
};

// A type that is named twice keeps its first place.
std::vector<DeclaredGpus> parse_gres(const std::string& gres) {
  std::vector<DeclaredGpus> declared;
  for (const std::string& item : split(lower(gres), ",")) {
    Strings parts = split(item.substr(0, item.find('(')), ":");
    std::erase(parts, "no_consume");
    if (parts.empty() || parts.front() != "gpu") continue;
    const auto count = parse_number<std::uint16_t>(parts.back());
    if (count) parts.pop_back();
    const std::string type = parts.size() > 1 ? parts[1] : "";
    auto known = std::find_if(declared.begin(), declared.end(),
                              [&](const DeclaredGpus& other) { return other.type == type; });
    if (known == declared.end()) known = declared.insert(known, {type});
    known->count += count.value_or(1);
  }
  return declared;
}

// Empty if the node has no line, as when it joins the cluster with `slurmd -Z`.
std::vector<DeclaredGpus> declared_gpus(SlurmSyntax& syntax, const SlurmLines& lines,
                                        const std::string& name) {
  std::string by_default;
  for (const Environment& line : lines) {
    const std::string nodes = line.value("nodename");
    if (lower(nodes) == "default") {
      by_default = line.find("gres").value_or(by_default);
    } else if (syntax.is_listed(name, nodes)) {
      return parse_gres(line.find("gres").value_or(by_default));
    }
  }
  return {};
}

std::vector<ListedGpu> listed_gpus(SlurmSyntax& syntax, const SlurmLines& lines) {
  std::vector<ListedGpu> gpus;
  for (const Environment& line : lines) {
    if (lower(line.value("name")) != "gpu") continue;
    const std::string type = lower(line.value("type"));
    for (const std::string& file : syntax.expand(line.find("file").value_or(line.value("files"))))
      gpus.push_back({type, {file}});
    if (const auto files = line.find("multiplefiles")) gpus.push_back({type, syntax.expand(*files)});
  }
  return gpus;
}

// A line for the node outranks one for the cluster.
std::string autodetect_in(const SlurmLines& lines) {
  std::string value;
  for (const Environment& line : lines) {
    if (!line.find("autodetect")) continue;
    value = lower(line.value("autodetect"));
    if (line.find("nodename")) break;
  }
  return value == "off" ? "" : value;
}

// Slurm takes the types in slurm.conf's order, and of each as many as slurm.conf declares.
std::vector<Strings> in_declared_order(const std::vector<ListedGpu>& listed,
                                       const std::vector<DeclaredGpus>& declared) {
  std::vector<Strings> files;
  for (DeclaredGpus wanted : declared) {
    for (const ListedGpu& gpu : listed) {
      if (wanted.count == 0 || (!wanted.type.empty() && wanted.type != gpu.type)) continue;
      files.push_back(gpu.files);
      --wanted.count;
    }
  }
  return files;
}

void read_gpus(SlurmSyntax& syntax, const SlurmLines& slurm_conf, SlurmLines gres_conf,
               const std::string& name, SlurmNode& node) {
  std::erase_if(gres_conf, [&](const Environment& line) {
    return line.find("nodename") && !syntax.is_listed(name, line.value("nodename"));
  });
  node.autodetect = autodetect_in(gres_conf);
  const std::vector<ListedGpu> listed = listed_gpus(syntax, gres_conf);
  const std::vector<DeclaredGpus> declared = declared_gpus(syntax, slurm_conf, name);
  for (const DeclaredGpus& gpus : declared) node.gpu_count += gpus.count;
  node.gpu_files = in_declared_order(listed, declared);
  if (!node.gpu_files.empty()) return;

  for (const ListedGpu& gpu : listed) node.gpu_files.push_back(gpu.files);
  if (node.autodetect.empty() &&
      has(listed, [&](const ListedGpu& gpu) { return gpu.type != listed[0].type; })) {
    node.why_unknown = fmt::format(
        "gres.conf has several types of GPU, and slurm.conf does not give {} their order", excerpt(name));
  }
}

// In the order in which Slurm's commands look. The last is slurmd's copy on a cluster without files.
std::string slurm_conf_path(const Environment& caller) {
  for (const std::string& path :
       Strings{caller.value("SLURM_CONF"), "/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"}) {
    if (!path.empty() && (exists(path) || exists(parent_path(path) + "/gres.conf"))) return path;
  }
  return "/usr/local/etc/slurm.conf";
}

}  // namespace

SlurmNode parse_slurm_node(const ReadSlurmFile& read, const std::string& name) {
  SlurmNode node;
  try {
    SlurmSyntax syntax(read);
    const auto slurm_conf = syntax.lines_of("slurm.conf");
    node.has_slurm_conf = slurm_conf.has_value();
    const SlurmLines settings = slurm_conf.value_or(SlurmLines{});
    const SlurmLines cgroup_conf = syntax.lines_of("cgroup.conf").value_or(SlurmLines{});
    node.constrains_devices = slurm_setting(settings, "taskplugin").find("cgroup") != std::string::npos &&
                              parse_boolean(slurm_setting(cgroup_conf, "constraindevices")).value_or(false);
    const auto gres_conf = syntax.lines_of("gres.conf");
    node.has_gres_conf = gres_conf && !gres_conf->empty();
    if (gres_conf) read_gpus(syntax, settings, *gres_conf, name, node);
  } catch (const Error& error) {
    node.why_unknown = "Slurm's configuration cannot be read: " + error.problem().what;
  }
  return node;
}

SlurmNode read_slurm_node(const Environment& caller) {
  const std::string slurm_conf = slurm_conf_path(caller);
  const auto read = [&](const std::string& file) {
    if (file == "slurm.conf") return read_if_present(slurm_conf);
    return read_if_present(file.starts_with('/') ? file : parent_path(slurm_conf) + "/" + file);
  };
  SlurmNode node = parse_slurm_node(read, slurm_node_name(caller));
  // Sites name links such as /dev/dri/by-path/…, which stay the same from boot to boot.
  for (Strings& files : node.gpu_files) {
    for (std::string& file : files) file = real_path(file).value_or(file);
  }
  return node;
}

std::string slurm_node_name(const Environment& caller) {
  const std::string host = read_attribute("/proc/sys/kernel/hostname");
  return caller.find("SLURMD_NODENAME").value_or(host.substr(0, host.find('.')));
}

}  // namespace accel
