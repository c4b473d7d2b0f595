# The manual's links, and the tests that docs/security.md names.
# shellcheck disable=SC2016 # The backquotes are Markdown's.

load ../../rig/helpers

anchors_of() { sed -n 's/^#\+ //p' "$1" | tr '[:upper:]' '[:lower:]' | tr -cd '[:alnum:]_ \n-' | tr ' ' -; }

@test "every link leads to a file and a heading that exist" {
  local page link target count=0
  for page in "$REPO_DIR"/README.md "$REPO_DIR"/docs/{,*/}*.md "$REPO_DIR"/tests/*/README.md; do
    while read -r link; do
      target=$page
      [[ $link == '#'* ]] || target=${page%/*}/${link%%#*}
      [[ -e $target ]] || fail "$page: $link"
      [[ $link != *'#'* ]] || anchors_of "$target" | grep -qxFe "${link#*#}" || fail "$page: $link"
      count=$((count + 1))
    done < <(grep -oP '\]\(\K(?!http)[^)]+' "$page")
  done
  ((count > 100))
}

@test "every test that the security rules name exists" {
  local file names name count=0
  while IFS=: read -r file names; do
    while read -r name; do
      # shellcheck disable=SC2086 # The name may be a pattern.
      grep -h '^@test' "$REPO_DIR"/tests/${file//\`/} | grep -qF -e "${name//\"/}" || fail "$file has no test $name"
      count=$((count + 1))
    done < <(grep -o '"[^"]*"' <<<"$names")
  done < <(grep -oP '`[^` ]+\.bats`: ("[^"]+"(, )?)+' "$REPO_DIR/docs/security.md")
  ((count > 15))
}
