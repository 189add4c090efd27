#!/usr/bin/env bash
# shellcheck source=egs/utils/common.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../egs/utils/common.sh"

page=$JEBENA_ROOT/docs/reference.md
check=false
usage="Builds the tools, and writes their --help texts into the manual's reference page.
Usage: tools/update_reference.sh [options]
  --check BOOL  Build and write nothing, but fail if the page is out of date ($check).
  --page FILE   The page (docs/reference.md)."
parse_options "$usage" 0 "$@"
require_boolean check

# From the sources, since a build folder may still hold tools that are gone.
mapfile -t names < <(basename -s .cc -- "$JEBENA_ROOT"/bin/*.cc | tr _ - | sort)
common_heading='Options of every tool:'
fence='```'

print_page() {
  local name help
  cat <<END
# Tool reference

Each tool's \`--help\`, as gathered by \`tools/update_reference.sh\`. To change the text, edit the tool
and run that script. [Tools](tools.md) has the conventions that they share.

END
  for name in "${names[@]}"; do echo "[$name](#$name)"; done | sed '$!s/$/,/'
  help=$("$tools/${names[0]}" --help)
  printf '\n## %s\n\n%s\n%s\n%s\n' "${common_heading%:}" "$fence" "${help#*"$common_heading"$'\n'}" \
    "$fence"
  for name in "${names[@]}"; do
    help=$("$tools/$name" --help)
    printf '\n## %s\n\n%s\n%s\n%s\n' "$name" "$fence" "${help%$'\n\n'"$common_heading"*}" "$fence"
  done
}

if ! $check && [[ -f $JEBENA_BUILD/CMakeCache.txt ]]; then
  cmake --build "$JEBENA_BUILD" --target tools --parallel "${JOBS:-$nj}" >&2
fi
for name in "${names[@]}"; do
  [[ -x $tools/$name ]] || die "$name is not in $tools. Run 'make' in $JEBENA_ROOT."
done
shopt -s inherit_errexit
text=$(print_page)
if $check; then
  diff -u -- "$page" - <<<"$text" || die "$page is out of date. Run tools/update_reference.sh."
else
  echo "$text" >"$page"
fi
