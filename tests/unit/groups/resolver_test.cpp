#include "clushible/groups/resolver.hpp"

#include <doctest/doctest.h>

#include "clushible/sys/file.hpp"

namespace clushible::groups {
namespace {

using doctest::Contains;

struct Sited {
  sys::TemporaryDirectory temporary;
  std::filesystem::path directory = temporary.path() / "it's here";
  std::vector<std::string> told;
  Options options{.directory = directory};

  void write(const std::string& name, std::string_view text) const {
    create_directories((directory / name).parent_path());
    sys::write_file(directory / name, text);
  }

  Resolver resolver() {
    Resolver made(options, [this](bool, const std::string& text) { told.push_back(text); });
    made.add("inventory", table_source([] {
               return Table{{"all", {.names = {"n1", "n2", "n3", "adm1"}}},
                            {"compute", {.names = {"n1", "n2", "n3"}}},
                            {"gpu", {.names = {"n3"}}}};
             }));
    made.fall_back_on("inventory", true);
    return made;
  }

  std::string operator()(std::string_view pattern) {
    auto made = resolver();
    return nodeset::fold(nodeset::parse(pattern, made));
  }
};

}  // namespace

TEST_CASE("sources come from groups.conf, confdir and autodir") {
  Sited site;
  site.write("groups.conf",
             "[Main]\ndefault: b\nconfdir: $CFGDIR/c /missing\nautodir: $CFGDIR/y\n");
  site.write("c/one.conf", "[a,b]\nmap: cat $CFGDIR/${GROUP}.$SOURCE\nlist: echo x\n");
  site.write("c/x.a", "n1\n");
  site.write("c/x.b", "n2 n3\n@y:more\n");
  site.write("y/two.yaml", "y:\n  more: '@last'\n  last: n4\n");
  CHECK(site("@a:x") == "n1");
  CHECK(site("@x") == "n[2-4]");
  CHECK(site("@*") == "n[2-4]");
  CHECK(site("@@y") == "last,more");
  CHECK_THROWS_WITH(site("@z:x"), "unknown group source 'z'; there are a, b, y, inventory");
  site.options.source = "a";
  CHECK(site("@x") == "n1");
}

TEST_CASE("mapall gives all groups at once, and map is asked for any other") {
  Sited site;
  site.write("groups.conf",
             "[a]\nmapall: echo >>calls; printf 'io: n1\\nnone:\\n\\nio: n2 @r1\\nr1: n3\\n'\n"
             "[b]\nmapall: echo 'io: n1'\nmap: echo n9\nlist: echo unused\n[c]\nmapall: echo n1\n");
  CHECK(site("@io,@none,@*") == "n[1-3]");
  CHECK(sys::read_file(site.directory / "calls") == "\n");
  CHECK(site("@@a") == "io,none,r1");
  CHECK_THROWS_WITH(site("@a:r2"), Contains("no group 'r2' in source 'a'"));
  CHECK(site("@b:io,@b:other,@@b") == "io,n[1,9]");
  CHECK_THROWS_WITH(site("@c:x"), "mapall of source 'c':1: expected 'group: node sets', not 'n1'");
}

TEST_CASE("a command that fails or hangs is an error") {
  Sited site;
  site.options.timeout = base::Millis(200);
  site.write("groups.conf", "[bad]\nmap: echo n1; echo down >&2; exit 1\n[slow]\nmap: sleep 60\n");
  CHECK_THROWS_WITH(site("@slow:x"), Contains("group '@slow:x': no answer in 0.2s"));
  site.options.timeout = Options{}.timeout;
  CHECK_THROWS_WITH(site("@gpu"),
                    "group '@bad:gpu': exit status 1 from: echo n1; echo down >&2; exit 1\ndown");
}

TEST_CASE("no output is an empty group only where the group is known to exist") {
  Sited site;
  site.write("groups.conf",
             "[a]\nmap: true\nlist: echo drained\n[b]\nmap: true\nallow_empty: yes\n");
  CHECK(site("@drained,@b:anything").empty());
  CHECK_THROWS_WITH(site("@draned"),
                    "no group 'draned' in source 'a' or 'inventory'; did you mean 'drained'?");
  CHECK_THROWS_WITH(site("@a:elsewhere"), Contains("add 'allow_empty: yes' to [a]"));
}

TEST_CASE("a group's name never reaches the shell as code") {
  Sited site;
  site.write("groups.conf", "[a]\nmap: touch ran; echo $GROUP '$GROUP'\n");
  for (const auto* name :
       {"@x;y", "@$(y)", "@`y`", "@x'y", "@x\"y", "@x>y", "@x|y", "@-n", "@x/y"}) {
    CHECK_THROWS_WITH(site(name), Contains("cannot be passed to the commands of source 'a'"));
  }
  CHECK_FALSE(exists(site.directory / "ran"));
  CHECK(site("@os=rhel9.4") == "os=rhel9.4");
}

TEST_CASE("a name in both places is ClusterShell's, unless the inventory has none of its hosts") {
  Sited site;
  site.write("groups.d/local.cfg", "compute: example[1-9]\ngpu: n2\nall: n[1-3]\n");
  CHECK(site("@compute!@gpu") == "n[1,3]");
  CHECK(site.told ==
        std::vector<std::string>{
            "@compute is @inventory:compute, since no host of @local:compute is in the inventory",
            "@gpu is @local:gpu, which hides @inventory:gpu"});
  CHECK(site("@inventory:gpu") == "n3");
  CHECK(site("adm*").empty());
  CHECK(nodeset::fold(site.resolver().parse_exclusions({"adm*"})) == "adm1");

  site.write("groups.d/local.cfg", "gpu: @:gpu\n");
  CHECK_THROWS_WITH(site("@gpu"), Contains("groups form a cycle"));
}

TEST_CASE("without ClusterShell's files, groups are the inventory's") {
  Sited site;
  create_directories(site.directory);
  CHECK(site("@*!@gpu") == "adm1,n[1-2]");
  CHECK_THROWS_WITH(site("@gpus"), "no group 'gpus' in source 'inventory'; did you mean 'gpu'?");
}

}  // namespace clushible::groups
