#include "inject/image_edits.hpp"

#include "inject/confinement.hpp"
#include "inject/image_reader.hpp"
#include "inject/image_writer.hpp"
#include "inject/loader_files.hpp"
#include "loader/elf.hpp"
#include "sys/error.hpp"
#include "sys/mount.hpp"

namespace accel {
namespace {

// Runs in the confined child. The reply has triples: "link" or "file", a path, and the target or content.
Reply plan_linker_cache(const ImageEdits& edits, const Strings& mounted, const Tree& rootfs) {
  Reply reply;
  std::vector<LinkedLibrary> libraries;
  if (const auto& where = edits.forward_compatibility) {
    const auto newer = read_newer_driver(rootfs, *where);
    const Strings names = newer && is_newer_and_fits(*newer, where->host_version) ? newer->names : Strings{};
    for (const std::string& name : names) libraries.push_back({where->directory + "/" + name});
  }
  for (const std::string& path : mounted) {
    const Fd file = rootfs.find(path);
    if (!file || !S_ISREG(status(file).st_mode)) continue;
    const auto names = read_elf_names(rootfs.open_regular(path, Tree::Reach::anywhere));
    if (!names) continue;
    const std::string soname =
        parent_path(path) + "/" + (is_library_name(names->soname) ? names->soname : file_name(path));
    if (soname != path) append(reply, {"link", soname, file_name(path)});
    libraries.push_back({soname, !names->is_64_bit});
    const std::string for_linkers = path.substr(0, path.rfind(".so")) + ".so";
    if (for_linkers != soname && rootfs.find(for_linkers))
      libraries.push_back({for_linkers, !names->is_64_bit});
  }
  if (libraries.empty()) return reply;
  const LinkerCache cache = parse_cache(rootfs.read(kLinkerCachePath).value_or(""));
  for (const auto& [path, content] : edit_loader_files_for(libraries, cache, rootfs))
    append(reply, {"file", path, content});
  return reply;
}

struct CacheWork {
  std::vector<Symlink> links;
  std::map<std::string, std::string> loader_files;
};

CacheWork read_cache_work(const ImageEdits& edits, Strings mounted, LiveContainer& container) {
  std::erase_if(mounted, [&](const std::string& path) {
    return !contains(edits.library_folders, parent_path(path)) || !is_library_name(file_name(path));
  });
  if (mounted.empty() && !edits.forward_compatibility) return {};
  const Reply reply = read_confined(container.rootfs(), container.namespaces(), [&](const Tree& rootfs) {
    return plan_linker_cache(edits, mounted, rootfs);
  });
  CacheWork work;
  for (std::size_t i = 0; i + 2 < reply.size(); i += 3) {
    const auto& [kind, path, value] = std::tie(reply[i], reply[i + 1], reply[i + 2]);
    if (kind == "link" && is_library_name(file_name(path)) &&
        contains(mounted, parent_path(path) + "/" + value)) {
      work.links.push_back({path, value});
    } else if (kind == "file" && contains(loader_file_paths(), path)) {
      work.loader_files[path] = value;
    } else {
      throw Error("the hook's reader of the image sent an unexpected reply: {}", excerpt(kind + " " + path));
    }
  }
  return work;
}

// The copy needs a name only until it is mounted.
void cover_with_copy(const GeneratedFile& file, const Fd& covered, const LiveContainer& container) {
  const std::string name = ".accel-" + file_name(file.path);
  const auto& dev = container.own_dev();
  if (!dev || !covered) return;
  dev->write("/" + name, file.content);
  attach_mount(clone_mount(dev->find("/" + name)), covered, file.path);
  ::unlinkat(dev->directory().get(), name.c_str(), 0);
}

// There is no private directory on this route, so a file is written if the image has none, and else covered.
void add_file(const GeneratedFile& file, const LiveContainer& container, ImageChanges& changes) {
  const Tree& root = container.rootfs();
  const Fd present =
      root.find(file.path, hides_kernel_file(file) ? Tree::Reach::no_symlinks : Tree::Reach::own_mount);
  if (present || hides_kernel_file(file)) return cover_with_copy(file, present, container);
  changes.files[file.path] = file.content;
}

void set_folder_mode(const std::string& path, std::uint32_t mode, const LiveContainer& container) {
  const auto& dev = container.own_dev();
  if (!dev || !path.starts_with("/dev/"))
    return container.warn(Problem::warning(
        "the mode of {} stays, because it is not in the container's own /dev", excerpt(path)));
  if (const Fd folder = dev->find(below_dev(path) + "/.", Tree::Reach::own_mount))
    check(::fchmodat(folder.get(), ".", mode, 0), "change the mode of", path);
}

// An empty file is a mount point that some runtime left behind in a committed image.
bool is_images_own_file(const std::string& path, const Tree& rootfs) {
  const Fd folder = rootfs.find(parent_path(path) + "/.", Tree::Reach::own_mount);
  struct stat found {};
  return folder && ::fstatat(folder.get(), file_name(path).c_str(), &found, AT_SYMLINK_NOFOLLOW) == 0 &&
         S_ISREG(found.st_mode) && found.st_size > 0;
}

void add_link(const Symlink& link, const LiveContainer& container, ImageChanges& changes) {
  if (link.path.starts_with("/dev/")) {
    changes.device_links.push_back(link);
  } else if (!is_images_own_file(link.path, container.rootfs())) {
    const std::string source =
        link.target.starts_with('/') ? link.target : parent_path(link.path) + "/" + link.target;
    changes.links.push_back({link.path, link.target, source});
  } else if (container.rootfs().find(link.path, Tree::Reach::own_mount)) {
    container.warn(Problem::warning("the image's own {} stays, in place of a link to the host's {}",
                                    excerpt(link.path), excerpt(link.target))
                       .with_remedy("remove it from the image"));
  }
}

// A cover needs a file as its source, and libcuda.so leads to libcuda.so.1, which may not be made yet.
void follow_links_to_links(std::vector<ImageLink>& links) {
  for (ImageLink& link : links) {
    for (const ImageLink& next : links) {
      if (next.path == link.source) link.source = next.source;
    }
  }
}

}  // namespace

void apply_image_edits(const ImageEdits& edits, const Strings& mount_points, LiveContainer& container) {
  CacheWork cache = read_cache_work(edits, mount_points, container);
  ImageChanges changes{.replaces_dead_links = true};
  for (const GeneratedFile& file : edits.files) add_file(file, container, changes);
  if (const auto for_musl = cache.loader_files.extract(musl_path_file()))
    add_file({for_musl.key(), for_musl.mapped()}, container, changes);
  changes.files.merge(cache.loader_files);
  for (const Symlink& link : edits.links) add_link(link, container, changes);
  for (const Symlink& link : cache.links) add_link(link, container, changes);
  follow_links_to_links(changes.links);
  try {
    change_image(changes, container);
  } catch (const SystemError& error) {
    if (error.code != EROFS && error.code != EXDEV) throw;
    container.warn(error.as_warning());
  }
  for (const std::string& path : edits.device_folders) set_folder_mode(path, edits.folder_mode, container);
}

}  // namespace accel
