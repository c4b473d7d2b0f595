#pragma once

#include <map>

#include "deliver/link_decision.hpp"
#include "deliver/live_container.hpp"
#include "sys/child.hpp"

namespace accel {

// All that the hook learns from an image.
struct ImageReport {
  ImageFacts facts;
  std::map<std::string, std::string> loader_files;  // Their new contents, by path.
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

}  // namespace accel
