#include "app/bundle.hpp"
#include "app/memory_limits.hpp"
#include "app/report.hpp"
#include "app/routes.hpp"
#include "app/vendors.hpp"
#include "host/container.hpp"
#include "inject/image_edits.hpp"
#include "oci/runtime_call.hpp"
#include "sys/file.hpp"

namespace accel {

void serve_cdi_hook(const Vendor& vendor, const Strings& arguments) {
  Problems warnings;
  const CdiHookVerb verb = vendor.parse_cdi_hook(arguments, warnings);
  report_warnings(vendor.cdi_hook_name, warnings);
  if (!verb.edits && verb.devices_to_limit.empty()) return;

  const State state = parse_state(read_all(STDIN_FILENO, "the container's state"));
  if (!verb.devices_to_limit.empty()) return limit_memory_of(vendor, verb.devices_to_limit, state);
  const Bundle bundle = open_bundle(state.bundle);
  LiveContainer container(0, rootfs_path(bundle.spec, bundle.directory));
  CdiHookContext context{load_settings(vendors()).settings.vendors.at(vendor.name),
                         container.rootfs().list("/dev", {})};
  for (const Json& hook : bundle.spec["hooks/createContainer"])
    context.hooks.push_back(value_at<Strings>(hook, "args"));
  Strings mount_points;
  for (const Json& mount : bundle.spec["mounts"]) mount_points.push_back(text_at(mount, "destination"));
  apply_image_edits(verb.edits(context), mount_points, container);
}

}  // namespace accel
