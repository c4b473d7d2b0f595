#include "ctk/command_line.hpp"

#include <CLI/CLI.hpp>

#include "admin/cdi.hpp"
#include "admin/host_nodes.hpp"
#include "admin/shim_support.hpp"
#include "admin/terminal.hpp"
#include "app/report.hpp"
#include "configure/configure.hpp"
#include "ctk/cdi/cdi.hpp"
#include "ctk/commands/commands.hpp"
#include "ctk/doctor/doctor.hpp"
#include "ctk/installer/installer.hpp"
#include "ctk/snapshot/snapshot.hpp"
#include "ctk/uninstall/uninstall.hpp"
#include "ctk/vendor_list.hpp"

namespace accel::ctk {
namespace {

// What the flags of all commands are parsed into.
struct Arguments {
  bool json = false;
  ListOptions list;
  std::string container;
  ExplainOptions explain;
  DoctorOptions doctor;
  WaitOptions wait;
  configure::Options configure;
  std::string cdi_directory{kCdiDirectory};
  bool cdi_defers = false;
  Strings cdi_directories;
  std::string key;
  std::string settings_file;
  NodeOptions nodes;
  installer::Options installer;
  Strings command;
  std::string snapshot_file;
  std::string package;
};

CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& summary,
                      const Strings& examples) {
  return *parent.add_subcommand(name, summary)->footer("Examples:\n  " + join(examples, "\n  "));
}

void add_list(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, "list", "Show the host's accelerators",
                                  {"accel-ctk list", "accel-ctk list --topology", "accel-ctk list --json"});
  CLI::Option* topology = command.add_flag("--topology", arguments.list.shows_topology,
                                           "Show each device's CPUs and its distance to each RDMA adapter");
  CLI::Option* json = command.add_flag("--json", arguments.json, "Print JSON");
  command.add_flag("--gres", arguments.list.as_gres, "Print this node's lines for Slurm's gres.conf")
      ->excludes(topology, json);
  command.callback([&] { list(arguments.list, arguments.json); });
}

void add_ps(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, "ps", "Show who holds, uses and waits for devices",
                                  {"accel-ctk ps", "accel-ctk ps --json"});
  command.add_flag("--json", arguments.json, "Print JSON");
  command.callback([&] { ps(arguments.json); });
}

void add_metrics(CLI::App& app) {
  add_command(app, "metrics", "Print the devices' states and holders for Prometheus",
              {"accel-ctk metrics >accel.new && mv accel.new /var/lib/prometheus/node-exporter/accel.prom"})
      .callback(metrics);
}

void add_wait(CLI::App& app, WaitOptions& options) {
  constexpr int kTimedOut = 124;  // As with timeout(1).
  CLI::App& command = add_command(
      app, "wait", "Wait in line for free devices, and then run a command",
      {"accel-ctk wait free:2 -- docker run --gpus device=free:2 IMAGE",
       "accel-ctk wait --timeout 3600 free:1 -- podman run -e ACCEL_VISIBLE_DEVICES=free:1 IMAGE"});
  command.add_option("--timeout", options.timeout, "Give up after so long, with status 124")
      ->type_name("SECONDS")
      ->check(CLI::NonNegativeNumber);
  command
      .add_option("request", options.request,
                  "free:N, or KIND=free:N; the container must make the same request")
      ->required();
  command.add_option("command", options.command, "The command line, after --")->required();
  command.callback([&] {
    wait_for_devices(options);
    throw CLI::RuntimeError(kTimedOut);
  });
}

void add_inspect(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, "inspect", "Show what a running container was given, and check that it still works",
                  {"accel-ctk inspect train", "accel-ctk inspect 3f2a9c81 --json"});
  command.add_option("container", arguments.container, "Its name, its id or the start of its id")->required();
  command.add_flag("--json", arguments.json, "Print JSON");
  command.callback([&] {
    if (!inspect(arguments.container, arguments.json)) throw CLI::RuntimeError(1);
  });
}

void add_explain(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(
      app, "explain", "Show what a container would get and why, changing nothing",
      {"accel-ctk explain -e HABANA_VISIBLE_DEVICES=0,1", "accel-ctk explain -e ACCEL_VISIBLE_DEVICES=free:2",
       "accel-ctk explain --bundle /run/containers/job"});
  command
      .add_option("-b,--bundle", arguments.explain.bundle,
                  "An OCI bundle; without one, a default Docker container")
      ->type_name("DIR");
  command.add_option("-e,--env", arguments.explain.variables, "A variable of the container")
      ->type_name("VAR=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--full", arguments.explain.is_full, "One line for each entry, with nothing folded");
  command.add_flag("--json", arguments.json, "Print JSON");
  command.callback([&] { explain(arguments.explain, arguments.json); });
}

void add_doctor(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(app, "doctor", "Check the host and say how to fix what is wrong",
                                  {"accel-ctk doctor", "accel-ctk doctor --run", "accel-ctk doctor --json"});
  CLI::Option* runs =
      command.add_flag("--run", arguments.doctor.runs, "Also start a throw-away container for each vendor");
  command
      .add_option("--rootfs", arguments.doctor.rootfs, "The unpacked image for --run, which stays unchanged")
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory)
      ->needs(runs);
  command.add_flag("--json", arguments.json, "Print JSON");
  command.callback([&] {
    if (!doctor(arguments.doctor, arguments.json)) throw CLI::RuntimeError(1);
  });
}

void add_configure(CLI::App& app, configure::Options& options) {
  CLI::App& command = add_command(
      app, "configure", "Register the toolkit with a container engine",
      {"accel-ctk configure docker --restart", "accel-ctk configure containerd --set-as-default --dry-run",
       "accel-ctk configure docker --replace"});
  command.add_option("engine", options.engine, "The engine")
      ->required()
      ->check(CLI::IsMember({"docker", "containerd", "crio", "podman", "apptainer", "enroot"}));
  command.add_option("--config", options.config_file, "The engine's configuration, if not the usual file")
      ->type_name("FILE");
  command
      .add_option("--distribution", options.distribution,
                  "The Kubernetes distribution, if it is not recognised")
      ->type_name("NAME");
  command.add_flag("--set-as-default", options.set_as_default, "Serve containers that name no runtime too");
  command.add_flag("--replace", options.replace,
                   "Take over from a vendor's toolkit, and import its settings");
  command.add_flag("--restart", options.restart, "Reload or restart the engine if it needs that");
  command.add_flag("--hook", options.hook, "Turn on Podman's precreate hook instead of the runtime");
  command.add_flag("--builds", options.builds, "Let a RUN step of `docker build` ask for devices");
  command.add_flag("--dry-run", options.dry_run, "Show the changes without making them");
  command.add_flag("--remove", options.remove, "Undo our changes");
  command.add_flag("--json", options.as_json, "Print the result as JSON, and the changes on standard error");
  command.callback([&] {
    if (options.engine == "docker" && !options.remove) options.misleading_names = misleading_runtime_names();
    configure::run(options, settings_sources());
  });
}

void add_uninstall(CLI::App& app, std::string& package) {
  CLI::App& command =
      add_command(app, "uninstall", "Take the toolkit out of every engine, without harm to containers",
                  {"accel-ctk uninstall"});
  // For the packages' scripts.
  command.add_option("--package", package)->check(CLI::IsMember({"toolkit", "compat"}))->group("");
  command.callback([&] { package == "compat" ? uninstall_vendors_names() : uninstall(!package.empty()); });
}

// For the cluster installer's pods, whose manifests set the variables.
void add_node(CLI::App& app, installer::Options& options) {
  CLI::App& command =
      *app.add_subcommand("node", "Install or remove the toolkit on a Kubernetes node")->group("");
  const auto add = [&](std::string variable, auto& value) {
    std::string flag = "--" + lower(variable);
    std::replace(flag.begin(), flag.end(), '_', '-');
    return command.add_option(flag, value)->envname(std::move(variable));
  };
  installer::ClusterOptions& cluster = options.cluster;
  command.add_option("action", options.action)
      ->required()
      ->check(CLI::IsMember({"install", "remove", "remove-from-cluster"}));
  command.add_flag("--at-boot", options.is_boot);
  command.add_option("--pod-root", options.pod_root);
  command.add_option("--account", cluster.account);
  add("DISTRIBUTION", options.distribution);
  add("ENGINE_CONFIG", options.engine_config);
  add("INSTALL_DIR", options.directory);
  add("POLICY", options.policy);
  add("SETTINGS", options.settings);
  add("SET_AS_DEFAULT", options.set_as_default);
  add("REPLACE", options.replace);
  add("RELEASE", cluster.release);
  add("NAMESPACE", cluster.name_space);
  add("NODE_NAME", cluster.node);
  add("POD_NAME", cluster.pod);
  add("KUBERNETES_SERVICE_HOST", cluster.host);
  add("KUBERNETES_SERVICE_PORT", cluster.port);
  add("READY_LABEL", cluster.ready_label);
  add("STARTUP_TAINTS", cluster.startup_taints);
  add("NODES_AT_ONCE", cluster.nodes_at_once);
  add("CHECK_SECONDS", cluster.test_seconds);
  command.callback([&] {
    const auto on_node = options.action == "install" ? installer::install : installer::remove;
    const int status =
        options.action == "remove-from-cluster" ? installer::remove_from_cluster(cluster) : on_node(options);
    if (status != 0) throw CLI::RuntimeError(status);
  });
}

void add_config(CLI::App& app, Arguments& arguments) {
  const Strings examples{"accel-ctk config get", "accel-ctk config set shm.size 5g",
                         "accel-ctk config unset shm.size", "accel-ctk config check"};
  CLI::App& config =
      *add_command(app, "config", "Read and change the toolkit's settings", examples).require_subcommand(1);
  CLI::App& get =
      add_command(config, "get", "Show one value, or each value and where it came from", examples);
  get.add_option("key", arguments.key, "A setting or a table");
  get.add_flag("--json", arguments.json, "Print JSON");
  get.callback([&] { config_get(arguments.key, arguments.json); });
  CLI::App& set = add_command(config, "set", "Set a value, in a drop-in of its own", examples);
  set.add_option("key", arguments.key, "The setting")->required();
  // CLI11 would take a value in brackets apart.
  set.prefix_command()->callback([&] {
    if (set.remaining().empty()) throw CLI::RequiredError("value");
    config_set(arguments.key, join(set.remaining(), " "));
  });
  CLI::App& unset = add_command(config, "unset", "Take back what `set` did", examples);
  unset.add_option("key", arguments.key, "The setting")->required();
  unset.callback([&] { config_unset(arguments.key); });
  add_command(config, "import", "Take over the settings that the vendors' toolkits have left", examples)
      .callback(config_import);
  CLI::App& check = add_command(config, "check", "Check the host's settings, or one file", examples);
  check.add_option("file", arguments.settings_file, "A file of settings");
  check.callback([&] {
    if (!config_check(arguments.settings_file)) throw CLI::RuntimeError(1);
  });
}

void add_create_nodes(CLI::App& app, NodeOptions& options) {
  CLI::App& command =
      add_command(app, "create-nodes", "Make the host's missing control nodes and /dev/char links",
                  {"accel-ctk create-nodes --load-modules"});
  command.add_flag("--load-modules", options.loads_modules, "Load the driver's kernel modules first");
  command.add_flag("--dry-run", options.dry_run, "Show the changes without making them");
  command.callback([&] {
    const Strings steps = create_nodes(options);
    for (const std::string& step : steps) print(printable(step) + "\n");
    if (steps.empty()) print("Nothing to change.\n");
  });
}

void add_cdi(CLI::App& app, Arguments& arguments) {
  const Strings examples{"accel-ctk cdi generate", "accel-ctk cdi generate --output-dir /etc/cdi"};
  CLI::App& cdi = add_command(app, "cdi", "Manage Container Device Interface files", examples);
  CLI::App& command =
      add_command(*cdi.require_subcommand(1), "generate", "Write one CDI file per vendor", examples);
  command.add_option("--output-dir", arguments.cdi_directory, "Where to write")
      ->type_name("DIR")
      ->capture_default_str();
  command.add_flag("--defer", arguments.cdi_defers, "Write no kind that another tool's file defines");
  command.callback([&] { generate_cdi(arguments.cdi_directory, arguments.cdi_defers); });
  CLI::App& list = add_command(cdi, "list", "Show the device names that the host's CDI files define",
                               {"accel-ctk cdi list"});
  list.add_option("--spec-dir", arguments.cdi_directories,
                  "Where to look, in place of the engines' directories")
      ->type_name("DIR");
  list.add_flag("--json", arguments.json, "Print JSON");
  list.callback([&] { list_cdi(arguments.cdi_directories, arguments.json); });
}

void add_exec(CLI::App& app, Arguments& arguments) {
  CLI::App& command = add_command(
      app, "exec", "Run Singularity or Apptainer with the accelerators passed in",
      {"accel-ctk exec -- apptainer exec image.sif python train.py",
       "AMD_VISIBLE_DEVICES=0,1 accel-ctk exec -- singularity exec --contain image.sif rocminfo"});
  command.add_option("command", arguments.command, "The engine's command line, after --")->required();
  command.positionals_at_end();
  command.callback([&] { exec(arguments.command); });
}

void add_snapshot(CLI::App& app, Arguments& arguments) {
  CLI::App& command =
      add_command(app, "snapshot", "Describe this host for a bug report, with its ids replaced",
                  {"accel-ctk snapshot --output host.json", "accel-ctk snapshot | less"});
  command.add_option("-o,--output", arguments.snapshot_file, "Where to write; standard output without it")
      ->type_name("FILE");
  command.callback([&] { snapshot(arguments.snapshot_file); });
}

}  // namespace

int run(int argc, char** argv) {
  for (const VendorTools& tools : vendor_tools()) {
    for (const Shim& shim : tools.shims) {
      if (argc > 0 && file_name(argv[0]) == shim.name)
        return shim.run({argv + 1, argv + argc}, settings_sources());
    }
  }
  int quiet_status = 0;  // The status of a failure whose message has been printed already.
  const int status = run_reporting_failure("accel-ctk", "", [&] {
    CLI::App app("Shows, checks and sets up Gaudi, NVIDIA, AMD and Intel accelerators for containers.",
                 "accel-ctk");
    app.set_version_flag("--version", std::string("accel-ctk ") + ACCEL_VERSION);
    app.require_subcommand(0, 1);
    app.failure_message([](const CLI::App*, const CLI::Error& error) {
      return printable(error.what()) + "\nRun with --help for more information.\n";
    });
    Arguments arguments;
    add_list(app, arguments);
    add_ps(app, arguments);
    add_wait(app, arguments.wait);
    add_metrics(app);
    add_inspect(app, arguments);
    add_explain(app, arguments);
    add_doctor(app, arguments);
    add_configure(app, arguments.configure);
    add_uninstall(app, arguments.package);
    add_node(app, arguments.installer);
    add_config(app, arguments);
    add_cdi(app, arguments);
    add_create_nodes(app, arguments.nodes);
    add_exec(app, arguments);
    add_snapshot(app, arguments);
    for (const VendorTools& tools : vendor_tools()) {
      if (tools.run_helper == nullptr) continue;
      CLI::App* helper = app.add_subcommand(std::string(tools.helper_command))->group("");
      helper->add_option("arguments", arguments.command);
      helper->callback([&] { run_helper(tools, arguments.command); });
    }
    app.footer(
        "Examples:\n  accel-ctk list\n  accel-ctk doctor\n  accel-ctk configure docker --restart\n  docker "
        "run --gpus device=free:2 IMAGE\n  "
        "accel-ctk explain --help");
    try {
      app.parse(argc, argv);
      if (app.get_subcommands().empty()) throw CLI::CallForHelp();
    } catch (const CLI::RuntimeError& verdict) {
      quiet_status = verdict.get_exit_code();
    } catch (const CLI::ParseError& error) {
      quiet_status = app.exit(error) == 0 ? 0 : 2;
    }
  });
  return status != 0 ? status : quiet_status;
}

}  // namespace accel::ctk
