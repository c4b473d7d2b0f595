# Prints a settings file with kubernetes.policy set to `policy`, or without our line if that is empty.
# Every other line stays, and so does a policy that the administrator wrote. `file` is for messages.

BEGIN { mark = " # set by the cluster installer" }

index($0, mark) { next }

{
  lines[++count] = $0
  bare = $0
  sub(/#.*/, "", bare)
  gsub(/[ \t\r"']/, "", bare)
  if (NR == 1 && index(bare, "\357\273\277") == 1) bare = substr(bare, length("\357\273\277") + 1)
  if (bare ~ /^\[.*\]$/) table = substr(bare, 2, length(bare) - 2) "."
  if (bare == "[kubernetes]") header = count
  if (table == "" && bare ~ /^kubernetes\./) dotted = count
  if (table == "" && bare ~ /^kubernetes=/) inline = count
  if ((table bare) ~ /^kubernetes(\.|=[{](.*,)?)policy=/) theirs = NR
  if (dotted == count && bare ~ /=\[/ && bare !~ /\]$/) open_list = 1
  if (open_list) dotted = count
  if (bare ~ /\]$/) open_list = 0
}

END {
  if (policy != "" && theirs) {
    print file ":" theirs ": the administrator's kubernetes.policy stays" >"/dev/stderr"
    policy = ""
  }
  if (policy != "" && inline) {
    print file ": kubernetes is an inline table; add policy to it, or write it as [kubernetes]" >"/dev/stderr"
    exit 1
  }
  ours = "policy = \"" policy "\"" mark
  for (n = 1; n <= count; ++n) {
    print lines[n]
    if (policy != "" && n == header) print ours
    if (policy != "" && n == dotted) print "kubernetes." ours
  }
  if (policy != "" && !header && !dotted) print "[kubernetes]\n" ours
}
