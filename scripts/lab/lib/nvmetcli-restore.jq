# Turns an nvmetcli file into shell commands for /sys/kernel/config/nvmet, since Debian 12 has no nvmetcli.
# As with `nvmetcli restore`, a subsystem's attributes come after its hosts, and one that is refused is skipped.
def make($folder): @sh "mkdir -p \($folder)";
def put($file): @sh "printf %s \(tostring) >\($file)";
def link($target; $folder): @sh "ln -s \("/sys/kernel/config/nvmet/" + $target) \($folder)";

def attributes($folder; groups):
  (groups as $group | .[$group] // {} | to_entries[] | .key as $name
    | (.value | put("\($folder)/\($group)_\($name)")) + " 2>/dev/null || true"),
  (.enable // empty | put("\($folder)/enable"));

(.hosts[]? | "hosts/\(.nqn)" as $host | make($host), attributes($host; "dhchap")),
(.subsystems[] | "subsystems/\(.nqn)" as $subsystem
  | make($subsystem),
    (.namespaces[]? | "\($subsystem)/namespaces/\(.nsid)" as $namespace
      # Not every kernel's tmpfs takes direct I/O.
      | make($namespace), (1 | put("\($namespace)/buffered_io")), attributes($namespace; "device", "ana")),
    (.allowed_hosts[]? | link("hosts/\(.)"; "\($subsystem)/allowed_hosts")),
    attributes($subsystem; "attr")),
(.ports[] | "ports/\(.portid)" as $port
  | make($port),
    attributes($port; "addr", "param"),
    (.subsystems[]? | link("subsystems/\(.)"; "\($port)/subsystems")),
    (.ana_groups[]? | "\($port)/ana_groups/\(.grpid)" as $group | make($group), attributes($group; "ana")),
    (.referrals[]? | "\($port)/referrals/\(.name)" as $referral | make($referral), attributes($referral; "addr")))
