package cli

import (
	"runtime/debug"
)

// release is set by the release script, through the linker.
var release string

// version is the release, or else what the Go toolchain recorded: a tag or a commit, marked when
// the tree had changes, or (devel) when it recorded nothing.
func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
