# Writes OUTPUT, a C++ file whose function clushible::MODULE::SYMBOL() returns the bytes of INPUT.
file(READ ${INPUT} hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace clushible::${MODULE} {
std::string_view ${SYMBOL}() {
  static constexpr char bytes[] = \"${escaped}\";
  return {bytes, sizeof bytes - 1};
}
}
")
