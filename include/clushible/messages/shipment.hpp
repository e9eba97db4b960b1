// A tree of files that runners get from the controller, instead of from a shared file system.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace clushible::messages {

struct Shipment {
  std::string key;                // a file name; equal keys mean equal content
  std::vector<std::string> tops;  // the absolute paths that its root replaces
  std::string project;            // the working directory, below the top
  // As a gzipped tar archive, for a runner that has no copy yet. Throws `base::Error`.
  std::function<const std::string&()> archive;
};

}  // namespace clushible::messages
