# Turns the ```cpp blocks of Markdown files into C++ in the folder `out`; docs/contributing.md has the convention.
# A whole file becomes program_N.cpp. Fragments go to fragments.inc, each in its own namespace, and their
# #include lines to includes.inc.

function close_fragment() {
  printf "%s%s", (in_function ? "}\n" : ""), (in_namespace ? "}\n" : "") > fragments
  in_function = in_namespace = 0
}

function write_fragment() {
  if (!continued) close_fragment()
  if (file_scope && in_function) { print "}" > fragments; in_function = 0 }
  if (!in_namespace) { print "namespace block_" blocks " {" > fragments; in_namespace = 1 }
  if (!file_scope && !in_function) { print "void statements_" blocks "() {" > fragments; in_function = 1 }
  printf "%s", included > includes
  printf "%s\n%s%s", given, origin, without_includes > fragments
}

function forget_comments() { given = included = ""; file_scope = whole_file = continued = 0 }

BEGIN {
  fragments = out "/fragments.inc"
  includes = out "/includes.inc"
  printf "" > fragments
  printf "" > includes
}
FNR == 1 { close_fragment(); forget_comments() }
END { close_fragment(); if (in_block) { print "a ```cpp block is never closed"; exit 1 } }

in_block && /^ *```/ {
  if (whole_file || code ~ /int main\(/) printf "%s%s", origin, code > (out "/program_" blocks ".cpp")
  else write_fragment()
  in_block = 0
  forget_comments()
  next
}
in_block {
  code = code $0 "\n"
  if (/^ *#include/) { included = included $0 "\n"; $0 = "" }
  without_includes = without_includes $0 "\n"
  next
}
/^ *```(cpp|c\+\+) *$/ {
  in_block = ++blocks
  origin = "#line " (FNR + 1) " \"" FILENAME "\"\n"
  code = without_includes = ""
  next
}
/^ *<!-- given: .*-->/ {
  sub(/^ *<!-- given: /, "")
  sub(/ *--> *$/, "")
  if (/^#include/) included = included $0 "\n"
  else given = given $0 "\n"
  next
}
/^ *<!-- file scope -->/ { file_scope = 1; next }
/^ *<!-- whole file -->/ { whole_file = 1; next }
/^ *<!-- continued -->/ { continued = 1; next }
NF { forget_comments() }
