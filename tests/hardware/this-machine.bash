# What the tests of this folder need of a machine. This one is the real machine.

# shellcheck source=tests/rig/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../rig/helpers.bash"

# For make-bundle.
# shellcheck disable=SC2034
MACHINE_OPTIONS=()

# shellcheck disable=SC2119
start_machine() { start_sandbox; }

# make_plain_image DIR
make_plain_image() { make_image debian "$1"; }
