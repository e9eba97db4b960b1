// topology.conf is an INI file as Python's configparser reads it.
#include <algorithm>

#include "clushible/base/decode.hpp"
#include "clushible/base/error.hpp"
#include "clushible/base/text.hpp"
#include "clushible/placement/placement.hpp"

namespace clushible::placement {
namespace {

// The first colon or equals sign, other than the colon of `@source:group: nodes`.
std::size_t route_separator(std::string_view line) {
  const auto first = line.find_first_of(":=");
  if (first == std::string_view::npos || line[first] == '=') return first;
  for (auto at = first; at != std::string_view::npos; at = line.find_first_of(":=", at + 1)) {
    if (line[at] == '=' || line.find_first_of(" \t", at) == at + 1) return at;
  }
  return first;
}

std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool after_space = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
    if (after_space && (line[at] == '#' || line[at] == ';')) return line.substr(0, at);
  }
  return line;
}

}  // namespace

std::vector<Route> parse_topology(std::string_view bytes, std::string_view name) {
  const auto text = base::plain_spaces(base::decode_text(bytes, name));
  std::vector<Route> routes;
  bool in_routes = false;
  auto route_indent = std::string_view::npos;
  std::size_t number = 0;
  for (const auto raw : base::split(text, '\n')) {
    ++number;
    const auto line = base::trim(without_comment(raw));
    if (line.empty()) continue;
    const auto indent = raw.find_first_not_of(" \t");
    const auto separator = route_separator(line);
    const bool separated = separator != std::string_view::npos;
    if (indent > route_indent && (!separated || line.starts_with('@'))) {
      auto& nodes = routes.back().nodes;
      if (!nodes.empty() && !nodes.ends_with(',') && !line.starts_with(',')) nodes += ',';
      nodes += line;
    } else if (line.starts_with('[') && line.ends_with(']') && !separated) {
      in_routes = line == "[routes]" || line == "[Main]";
      route_indent = std::string_view::npos;
    } else if (in_routes && separated) {
      routes.push_back({std::string(base::trim(line.substr(0, separator))),
                        std::string(base::trim(line.substr(separator + 1))), number});
      route_indent = indent;
    } else if (in_routes) {
      throw base::Error("{}:{}: expected 'GATEWAYS: NODES', not '{}'", name, number, line);
    }
  }
  if (routes.empty()) throw base::Error("{}: there is no [routes] section with a route", name);
  for (const auto& route : routes) {
    if (route.gateways.empty() || route.nodes.empty()) {
      throw base::Error("{}:{}: a route needs both gateways and nodes", name, route.line);
    }
    // They would become part of the names, and the rule would hold for no target.
    if ((route.gateways + route.nodes).find_first_of("\"'") != std::string::npos) {
      throw base::Error("{}:{}: write the node sets without quotes", name, route.line);
    }
  }
  return routes;
}

}  // namespace clushible::placement
