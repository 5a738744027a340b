# Makes one translation unit of the blocks in `language`. snippets_test.sh has the rules.

# Errors then name the page and its line.
function located(text) { return "#line " FNR " \"" FILENAME "\"\n" text "\n" }

function end_page() {
  if (depth > 0) {
    page++
    while (depth-- > 0) body = body "}"
    if (language == "cpp") {
      pages = pages "namespace page" page " {\n" types "weir::Status Run() {\n" body "return {};}}\n"
    } else {
      pages = pages types "weir_code Run" page "(void) {\n" body "return 0;}\n"
    }
  }
  depth = 0
  types = body = ""
}

# In C++ each is a reference to nothing, so that its type needs no constructor.
function declare(given,    count, declarations, i, names, name, type, more, j) {
  if (language == "c") return given
  count = split(given, declarations, ";")
  for (i = 1; i < count; i++) {
    match(declarations[i], /[A-Za-z_0-9]+(, *[A-Za-z_0-9]+)*$/)
    type = substr(declarations[i], 1, RSTART - 1)
    more = split(substr(declarations[i], RSTART), names, ",")
    for (j = 1; j <= more; j++) name = name "auto& " names[j] " = Given<" type ">();"
  }
  return name
}

FNR == 1 { end_page() }

inside && /^```/ {
  inside = in_type = 0
  if (has_main) {
    types = types "#define main main" ++programs "\n" whole "#undef main\n"
  } else {
    types = types block_types
    body = body block_body
  }
}

inside && /^#include/ { includes = includes located($0); next }

inside {
  whole = whole located($0)
  if (/^int main\(/) has_main = 1
  if (/^(struct|class|enum|template|typedef) /) in_type = 1
  if (in_type) block_types = block_types located($0)
  else block_body = block_body located($0)
  if (/^[^ ].*;( *\/\/.*)?$/ || /^}/) in_type = 0
}

$0 == "```" language && previous != "<!-- not compiled -->" {
  inside = 1
  has_main = 0
  whole = block_types = block_body = ""
  given = previous
  if (!sub(/^<!-- given: /, "", given) || !sub(/ *-->$/, "", given)) given = ""
  body = body "{\n" located(declare(given)) "{\n"
  depth += 2
}

{ previous = $0 }

END {
  end_page()
  printf "%s", includes
  if (language == "cpp") print "template <typename T> T& Given();"
  printf "%s", pages
}
