#pragma once

#include <map>

#include "inject/link_decision.hpp"
#include "inject/live_container.hpp"
#include "loader/cache.hpp"
#include "sys/child.hpp"
#include "sys/tree.hpp"

namespace accel {

// All that the hook learns from an image.
struct ImageReport {
  ImageFacts facts;
  std::map<std::string, std::string> loader_files;  // Their new contents, by path.
  std::optional<std::string> pam_environment;
};

// Parses the image's files in a confined child process, so that a bug in a parser gives the image no
// privilege.
ImageReport read_image(const Steps& steps, LiveContainer& container);

// Whether a name from an image is fit to be a link of ours.
bool is_library_name(const std::string& name);

// The child's reply is a list of triples: a kind, a key and a value.
Reply encode_report(const ImageReport& report);
// Refuses anything that could make us write to a path of the child's choice.
ImageReport decode_report(const Reply& reply);

// Runs in the confined child, before anything is mounted. The links of an earlier start then dangle, and do
// not count as the image's.
ImageFacts read_image_facts(const Steps& steps, const LinkerCache& cache, const Tree& rootfs);

std::optional<ImageFacts::NewerDriver> read_newer_driver(const Tree& rootfs,
                                                         const ForwardCompatibility& where);

}  // namespace accel
