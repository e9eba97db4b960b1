// Reads the input as groups.conf, a YAML group file, a flat group file and a host list. Each reader
// must answer or throw `base::Error`. No command is run.
#include <cstdint>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/groups/formats.hpp"
#include "groups/command_source.hpp"

namespace {

using namespace clushible;

void read_groups_conf(std::string_view bytes, const std::string& name) {
  std::vector<groups::IniSection> sections;
  groups::read_ini(bytes, name, sections);
  groups::read_ini(bytes, name, sections);
  for (const auto& section : sections) {
    for (const auto& [key, value] : section.values) {
      base::shell_split(groups::substitute(value.text, {{"GROUP", key}, {"CFGDIR", "/etc"}}));
    }
  }
}

template <typename Reader>
void attempt(Reader read, std::string_view bytes) {
  try {
    read(bytes, "input");
  } catch (const base::Error&) {
    return;
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);  // NOLINT(*-cast)
  attempt(read_groups_conf, bytes);
  attempt(groups::read_yaml_groups, bytes);
  attempt(groups::read_flat_groups, bytes);
  attempt(groups::read_host_list, bytes);
  return 0;
}
